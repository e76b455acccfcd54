//! Finding the damage in a spectrum: zero padding, dropouts, bridges, saturated plateaus, gaps, or no signal at all.
//!
//! Every test compares values of one spectrum with each other, so none depends on its scale.

mod bridges;
mod edges;

use std::ops::Range;

use bridges::bridges;
use edges::Edges;

pub const SATURATED: u8 = 1;
pub const MISSING_VALUES: u8 = 2;
pub const NO_SIGNAL: u8 = 4;

/// How many points beside a run of zeros show how the spectrum leaves it.
const NEIGHBOURS: usize = 8;
/// Two equal points at the top are any symmetric band's.
const SHORTEST_PLATEAU: usize = 3;
/// Values this close to the highest count as equal to it: float32 rounding.
const SAME: f64 = 2e-7;
/// Of a value: a step or a bend below this is the rounding of single precision, and stands for 0.
const SINGLE: f64 = 1e-6;
/// How rough a plateau is once a dark spectrum has been subtracted, as a fraction of its height.
const ROUGH: f64 = 3e-3;
/// Two equal bands side by side can be as flat as a rough plateau over fewer points than this.
const SHORTEST_ROUGH_PLATEAU: usize = 7;
/// With fewer usable points than this fraction, a spectrum has no signal.
const LEAST_USABLE: f64 = 0.05;
/// A range this long is a spectrum, however much wider the axis that it shares with others.
const SHORTEST_RANGE: f64 = 50.0;

/// `f32` or `f64`.
pub trait Intensity: Copy + PartialOrd + From<f32> + Into<f64> {}
impl<T: Copy + PartialOrd + From<f32> + Into<f64>> Intensity for T {}

/// The flags of each row of `points` values, and a copy with the damage set to NaN if there is any to mask.
pub fn screen<T: Intensity>(values: &[T], points: usize) -> (Option<Vec<T>>, Vec<u8>) {
    let mut masked: Option<Vec<T>> = None;
    let mut work = Vec::new();
    let mut flags = Vec::new();
    for (index, row) in values.chunks_exact(points.max(1)).enumerate() {
        let measured = &row[known_range(row)];
        if !too_few(measured.len(), measured.len(), points) && plainly_sound(measured) {
            flags.push(0);
            continue;
        }
        work.clear();
        work.extend(row.iter().map(|&value| value.into()));
        let before = usable(&work);
        flags.push(mask_damage(&mut work));
        if usable(&work) < before {
            let copy = &mut masked.get_or_insert_with(|| values.to_vec())[index * points..];
            for (value, _) in copy.iter_mut().zip(&work).filter(|(_, v)| v.is_nan()) {
                *value = T::from(f32::NAN);
            }
        }
    }
    (masked, flags)
}

/// The quick test that nearly every spectrum passes: no zero, no NaN, no dropout or bridge, and no plateau at the top.
fn plainly_sound<T: Intensity>(row: &[T]) -> bool {
    // Independent lanes and no early exit, so that both passes vectorise.
    let (mut bottoms, mut tops) = ([row[0]; 16], [row[0]; 16]);
    for block in row.chunks(tops.len()) {
        for ((bottom, top), &value) in bottoms.iter_mut().zip(&mut tops).zip(block) {
            *bottom = if value < *bottom { value } else { *bottom };
            *top = if value > *top { value } else { *top };
        }
    }
    let bottom = bottoms.into_iter().map(Into::into).fold(f64::MAX, f64::min);
    let top = tops.into_iter().map(Into::into).fold(f64::MIN, f64::max);
    let level = top - SAME * top.abs();
    let rough_level = top - ROUGH * top.abs();
    let (mut high, mut near, mut odd) = (0_usize, 0_usize, false);
    for &value in row {
        let value: f64 = value.into();
        high += usize::from(value >= level);
        near += usize::from(value >= rough_level);
        odd |= (value == 0.0) | value.is_nan();
    }
    let rough = near >= SHORTEST_ROUGH_PLATEAU && has_rough_plateau(row, top);
    let sound = |edges: Edges<T>| edges.dropouts().is_empty() && edges.tilted_plateaus().is_empty();
    !odd && !rough
        && high < SHORTEST_PLATEAU.min(row.len())
        && Edges::of(row, (bottom, top)).is_none_or(sound)
        && bridges(row, bottom).is_empty()
}

fn mask_damage(row: &mut [f64]) -> u8 {
    let mut flags = 0;
    let measured = known_range(row);
    mask_zeros(&mut row[measured]);
    let measured = known_range(row);
    mask_edges(&mut row[measured], |edges| edges.dropouts());
    let measured = known_range(row);
    if usable(&row[measured.clone()]) < measured.len() {
        flags |= MISSING_VALUES;
    }
    if mask_saturation(&mut row[measured.clone()])
        || mask_rough_saturation(&mut row[measured.clone()])
        || mask_edges(&mut row[measured.clone()], |edges| edges.tilted_plateaus())
    {
        flags |= SATURATED;
    }
    // After saturation, whose plateaus are straight too.
    for run in bridges(&row[measured.clone()], extremes(row).0) {
        if run.start > 0 && run.end < measured.len() {
            flags |= MISSING_VALUES;
        }
        row[measured.clone()][run].fill(f64::NAN);
    }
    let (bottom, top) = extremes(row);
    if top <= bottom || too_few(usable(row), measured.len(), row.len()) {
        row.fill(f64::NAN);
        return flags & SATURATED | NO_SIGNAL;
    }
    flags
}

fn mask_edges(row: &mut [f64], find: impl Fn(Edges<f64>) -> Vec<Range<usize>>) -> bool {
    let found = Edges::of(row, extremes(row)).map(find).unwrap_or_default();
    for run in &found {
        row[run.clone()].fill(f64::NAN);
    }
    !found.is_empty()
}

fn too_few(usable: usize, measured: usize, points: usize) -> bool {
    let of_axis = SHORTEST_RANGE.min(LEAST_USABLE * points as f64);
    (usable as f64) < of_axis.max(LEAST_USABLE * measured as f64)
}

/// Mask runs of zeros that stand for "not measured", and leave those that the signal really touches.
fn mask_zeros(row: &mut [f64]) {
    let zeros = runs(row, |value| value == 0.0);
    let inside = |run: &Range<usize>| run.start > 0 && run.end < row.len();
    let longest_inside = zeros.iter().filter(|run| inside(run)).map(Range::len).max();
    let (bottom, top) = extremes(row);
    let is_filler = |run: &Range<usize>| {
        if inside(run) && run.len() < 2 {
            return false;
        }
        let after: Vec<f64> = row[run.end..].iter().copied().take(NEIGHBOURS).collect();
        let before: Vec<f64> = row[..run.start]
            .iter()
            .rev()
            .copied()
            .take(NEIGHBOURS)
            .collect();
        if inside(run) {
            return is_cliff(&before) && is_cliff(&after);
        }
        let beside = if run.start == 0 { after } else { before };
        // Low counts and a baseline clipped at zero have runs of zeros all along, not just at the ends.
        let unlike_the_rest = run.len() >= (10 * longest_inside.unwrap_or(0)).max(3);
        is_cliff(&beside) || unlike_the_rest && !is_foot(&beside, top - bottom)
    };
    let fillers: Vec<_> = zeros.iter().filter(|run| is_filler(run)).cloned().collect();
    for run in fillers {
        row[run].fill(f64::NAN);
    }
}

/// Whether the points beside a zero stand far from it, compared with their own scatter.
fn is_cliff(beside: &[f64]) -> bool {
    let (low, high) = extremes(beside);
    beside.len() == NEIGHBOURS && high > low && low.max(-high) > 3.0 * (high - low)
}

/// Whether the points beside a zero rise from it steadily, as the foot of a noise-free band does.
fn is_foot(beside: &[f64], height: f64) -> bool {
    let rising = beside
        .windows(2)
        .take_while(|pair| pair[1] >= pair[0])
        .count();
    beside.first().is_none_or(|&first| {
        let slow = rising + 1 == beside.len() && first <= 0.01 * height;
        let steep = rising >= 2 && beside[rising] >= 2.5 * first && beside[rising] >= 0.01 * height;
        first > 0.0 && (slow || steep)
    })
}

/// Mask every point at the highest value if that value is a ceiling, not a tie by chance or by rounding.
fn mask_saturation(row: &mut [f64]) -> bool {
    let (bottom, top) = extremes(row);
    let level = top - SAME * top.abs();
    let plateaus = runs(row, |value| value >= level);
    let longest = plateaus.iter().map(Range::len).max().unwrap_or(0);
    if longest < SHORTEST_PLATEAU {
        return false;
    }
    // Coarse rounding, repeated points and median filters leave flat stretches on lower bands too,
    // or ties all along the spectrum.
    let band = bottom + 0.1 * (top - bottom)..level;
    let other_ties = row
        .chunk_by(|a, b| a == b)
        .filter(|tie| band.contains(&tie[0]));
    if other_ties
        .map(<[f64]>::len)
        .any(|tie| tie >= SHORTEST_PLATEAU && 2 * tie > longest)
    {
        return false;
    }
    let tied = row
        .windows(2)
        .filter(|pair| pair[0] == pair[1] && pair[0] > bottom && pair[0] < level);
    if longest < 2 * SHORTEST_PLATEAU && 4 * tied.count() > row.len() {
        return false;
    }
    // The smallest step that the file can show: one count, or its fifth significant figure.
    let steps = row.windows(2).map(|pair| (pair[1] - pair[0]).abs());
    let smallest = steps.filter(|&step| step > 0.0).fold(f64::MAX, f64::min);
    let flanks = |run: &Range<usize>| {
        [run.start.wrapping_sub(1), run.end].map(|i| row.get(i).map(|v| top - v))
    };
    let clipped = plateaus
        .iter()
        .filter(|run| run.len() >= SHORTEST_PLATEAU)
        .any(|run| {
            let drop = flanks(run).into_iter().flatten().fold(0.0, f64::max);
            // A rounded smooth top falls by at most 4 steps. The shorter the plateau, the likelier a tie in the noise.
            drop > smallest.max(1e-4 * top.abs()) * 4.0 * 20_f64.powf(1.0 / (run.len() - 2) as f64)
        });
    if clipped {
        for run in plateaus {
            row[run].fill(f64::NAN);
        }
    }
    clipped
}

/// Whether the highest point lies in a nearly flat stretch that falls steeply on both sides, as no band does.
fn has_rough_plateau<T: Intensity>(row: &[T], top: f64) -> bool {
    let below = |fraction: f64| move |&value: &T| value.into() < top - fraction * top.abs();
    let Some(peak) = row.iter().position(|&value| value.into() == top) else {
        return false;
    };
    let before = row[..peak].iter().rposition(below(ROUGH));
    let after = row[peak..].iter().position(below(ROUGH));
    before.zip(after).is_some_and(|(before, after)| {
        let outside = [before.wrapping_sub(1), peak + after + 1];
        let steep = outside.iter().all(|&i| row.get(i).is_some_and(below(0.1)));
        steep && peak + after - before > SHORTEST_ROUGH_PLATEAU
    })
}

fn mask_rough_saturation(row: &mut [f64]) -> bool {
    let (_, top) = extremes(row);
    let level = top - ROUGH * top.abs();
    // A plateau of equal values has been judged already, and taken for rounding.
    let rough =
        row.iter().any(|&value| value >= level && value < top) && has_rough_plateau(row, top);
    if rough {
        for run in runs(row, |value| value >= level) {
            row[run].fill(f64::NAN);
        }
    }
    rough
}

fn runs<T: Intensity>(row: &[T], holds: impl Fn(f64) -> bool) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    for (index, _) in row
        .iter()
        .enumerate()
        .filter(|&(_, &value)| holds(value.into()))
    {
        match found.last_mut() {
            Some(run) if run.end == index => run.end += 1,
            _ => found.push(index..index + 1),
        }
    }
    found
}

/// The row without the NaN at its ends.
fn known_range<T: Intensity>(row: &[T]) -> Range<usize> {
    let known = |&value: &T| !value.into().is_nan();
    row.iter().position(known).unwrap_or(0)..row.iter().rposition(known).map_or(0, |last| last + 1)
}

/// The lowest and highest values that are not NaN.
fn extremes(row: &[f64]) -> (f64, f64) {
    row.iter()
        .fold((f64::MAX, f64::MIN), |(low, high), &value| {
            (
                if value < low { value } else { low },
                if value > high { value } else { high },
            )
        })
}

fn usable(row: &[f64]) -> usize {
    row.iter().filter(|value| !value.is_nan()).count()
}
