//! Which references are on the shortlist, and which of those are fitted.

use super::{Fit, MOST_FITTED, NEWCOMERS};
use crate::unmix::candidate::Candidate;
use crate::unmix::references::References;
use crate::unmix::tuning as tuned;

/// So many candidates of earlier samples are kept, to save working them out again.
const MOST_SPARE: usize = 128;

impl Fit {
    /// Puts a row on the shortlist, if it is not there and has bands in range.
    pub fn admit(&mut self, library: &References, row: usize) {
        if self.shortlist.iter().all(|listed| listed.row != row)
            && library.visible(row, &self.sample.span)
        {
            let kept = self.spare.iter().position(|spare| spare.row == row);
            let reused = kept.or((self.spare.len() > MOST_SPARE).then_some(0));
            let mut candidate = reused.map_or_else(Candidate::default, |at| self.spare.remove(at));
            let seen = candidate.render(library, row, &self.sample, &mut self.work);
            if seen {
                &mut self.shortlist
            } else {
                &mut self.spare
            }
            .push(candidate);
        }
    }

    /// Drops the rows that promise nothing, and lets in those most like the residual or like a fitted one.
    pub(super) fn revise_shortlist(&mut self, library: &References, kept: &[usize]) {
        let alike: Vec<_> = self
            .members()
            .flat_map(|member| library.neighbours(member.row))
            .copied()
            .collect();
        for place in (0..self.shortlist.len()).rev() {
            let row = self.shortlist[place].row;
            if self.system.z(self.column(place)) < 1.0
                && self.shortlist[place].weight == 0.0
                && !kept.contains(&row)
                && !alike.contains(&row)
            {
                self.spare.push(self.shortlist.remove(place));
            }
        }
        self.leftover_pattern(library);
        let hits = library
            .nearest(&self.leftover)
            .into_iter()
            .map(|hit| hit.row);
        let fresh = hits.filter(|&row| self.shortlist.iter().all(|listed| listed.row != row));
        for row in fresh
            .take(NEWCOMERS.max(self.members().count()))
            .collect::<Vec<_>>()
            .into_iter()
            .chain(alike)
        {
            self.admit(library, row);
        }
    }

    /// Stepwise regression with weights above 0: drop, swap or add one row at a time. `kept` rows need only that.
    pub fn select(&mut self, library: &References, kept: &[usize]) {
        // The best of K wrong rows reaches √(2 ln K) standard errors by chance.
        let needed = (2.0 * (library.forms() as f64).ln() - f64::from(self.tuning.entry))
            .max(0.25)
            .sqrt();
        let (first, system) = (self.nuisance.len(), &mut self.system);
        let row = |column: usize| self.shortlist[column - first].row;
        let group = |column: usize| library.rows.groups[row(column)];
        let margin = |column: usize, z: f64| {
            z - if kept.contains(&row(column)) {
                0.0
            } else {
                needed
            }
        };
        let columns = first..first + self.shortlist.len();
        for _ in 0..4 * columns.len() {
            let (inside, outside): (Vec<_>, Vec<_>) = columns
                .clone()
                .partition(|&column| system.is_fitted(column));
            let greatest = |gains: &mut dyn Iterator<Item = (f64, [usize; 2])>| {
                gains
                    .filter(|gain| gain.0 > 1e-6)
                    .max_by(|a, b| a.0.total_cmp(&b.0))
            };
            let mut drops = inside
                .iter()
                .map(|&i| (-margin(i, system.z(i)) - 1e-3, [i, i]));
            let taken =
                |o: usize, but: usize| inside.iter().any(|&i| i != but && group(i) == group(o));
            let pairs = outside
                .iter()
                .flat_map(|&o| inside.iter().map(move |&i| [i, o]));
            let mut swaps = pairs
                .filter(|&[i, o]| !taken(o, i) && (group(i) == group(o) || !kept.contains(&row(i))))
                .map(|[i, o]| (system.z_in_place_of(o, i) - system.z(i) - 1e-3, [i, o]));
            let room = outside
                .iter()
                .filter(|&&o| inside.len() < MOST_FITTED && !taken(o, o));
            let mut additions = room.map(|&o| (margin(o, system.z(o)), [o, o]));
            let Some((_, [one, other])) = greatest(&mut drops)
                .or_else(|| greatest(&mut swaps))
                .or_else(|| greatest(&mut additions))
            else {
                break;
            };
            system.sweep(one);
            if other != one {
                system.sweep(other);
            }
        }
    }

    /// Takes these groups into the fit as far as their weights stay above 0, each in its main form if that will do.
    pub fn settle(&mut self, library: &References, groups: &[usize]) {
        let group = |candidate: &Candidate| library.rows.groups[candidate.row];
        let mains = || groups.iter().filter_map(|&group| library.main_form(group));
        if mains().all(|main| self.members().any(|member| member.row == main)) {
            return;
        }
        let listed = self.shortlist.len();
        mains().for_each(|main| self.admit(library, main));
        if self.shortlist.len() > listed {
            self.solve(library);
        }
        let kept = self
            .shortlist
            .iter()
            .filter(|one| groups.contains(&group(one)));
        self.select(library, &kept.map(|one| one.row).collect::<Vec<_>>());
        for main in mains() {
            let column = |wanted: &dyn Fn(&Candidate, usize) -> bool| {
                let mut columns = self.shortlist.iter().zip(self.nuisance.len()..);
                columns
                    .find(|&(one, column)| wanted(one, column))
                    .map(|found| found.1)
            };
            let fitted = column(&|one, column| {
                group(one) == library.rows.groups[main] && self.system.is_fitted(column)
            });
            if let Some((own, other)) = column(&|one, _| one.row == main).zip(fitted)
                && own != other
                && self.system.z_in_place_of(own, other) > tuned::MAIN_FORM * self.system.z(other)
            {
                self.system.sweep(other);
                self.system.sweep(own);
            }
        }
        self.take_solution(library);
    }
}
