//! Tells a cosmic spike from a narrow band by its shape, which height alone cannot.
//!
//! A band has passed through the optics, so it has wings: the fall from its top goes on in the next
//! points, or ends in the valley before another band. A spike's fall ends at once, on level ground.

pub const WIDEST: usize = 4;

/// For spikes of 1, 2, ... points: the fall beyond the neighbours, over the fall to them, that
/// any Gaussian or Lorentzian band of 2.5 points or more at half height exceeds.
const WINGS: [f64; WIDEST] = [0.55, 0.35, 0.28, 0.12];

/// In cm⁻¹. On a finer axis the optics spread any band over 2.5 points. A coarser one may be
/// binned, so that a band of the narrowest usual width lies in one or two.
const COARSE: f64 = 4.0;
const NARROWEST: f64 = 6.0;

/// The wings that tell a band from a spike of `width` points, where points lie `step` cm⁻¹ apart.
///
/// They shrink as a Gaussian band's do, until a spike of several points cannot be told at all.
fn least_wings(width: usize, step: f64) -> f64 {
    let of = |points: f64| {
        let gauss = |out: f64| (-((width as f64 - 1.0 + 2.0 * out) / points).powi(2)).exp2();
        (gauss(1.0) - gauss(2.0)) / (gauss(0.0) - gauss(1.0))
    };
    let points = NARROWEST / step;
    WINGS[width - 1]
        * if step > COARSE {
            of(points.max(1.0)) / of(2.5)
        } else {
            1.0
        }
}

/// The share of that which holds for one side alone, where an end or a mask hides the other's wing.
const ONE_SIDED: f64 = 0.6;

/// What holds where it hides the neighbour too, and so perhaps the top of a band.
const WINGS_CUT: f64 = 0.08;

/// A single point whose fall slows by this share on both sides is no band, even among others.
const CORNER: f64 = 0.65;

/// What noise may have done to the wings, in its standard deviations.
const DOUBT: f64 = 5.0;

/// How far a point stands above its neighbours: minus the second difference.
#[inline(always)]
pub fn bend(before: f64, point: f64, after: f64) -> f64 {
    (point - before) + (point - after)
}

/// A quick test that most noise and bands fail, and that every spike over the point passes: steps
/// of more than `least` lead up to it and down from it, and together they are tall enough.
#[inline(always)]
pub fn may_be_spike(row: &[f64], at: usize, least: f64, noise: f64) -> bool {
    let around = row
        .get(at.wrapping_sub(WIDEST)..)
        .and_then(<[f64]>::first_chunk::<{ 2 * WIDEST + 1 }>);
    let Some(y) = around.filter(|y| !y.iter().sum::<f64>().is_nan()) else {
        return true;
    };
    let steepest = |most: f64, step: f64| if step > most { step } else { most };
    let up = (0..WIDEST).map(|i| y[i + 1] - y[i]).fold(0.0, steepest);
    let down = (WIDEST..2 * WIDEST)
        .map(|i| y[i] - y[i + 1])
        .fold(0.0, steepest);
    (up > least) & (down > least) & (WINGS[0] * (up + down) > DOUBT * noise)
}

/// A few points that stand above both their neighbours.
pub struct Peak {
    start: usize,
    width: usize,
    /// Its first and last value, and its greatest.
    ends: [f64; 2],
    top: f64,
    /// The points on each side, going outwards. A hidden side mirrors the other.
    sides: [[f64; 4]; 2],
    hidden: [bool; 2],
    /// The falls to the true neighbours; NaN where one is missing.
    drops: [f64; 2],
}

impl Peak {
    /// None unless the points fall by more than `least` to each neighbour.
    #[inline(always)]
    pub fn at(row: &[f64], start: usize, width: usize, least: f64) -> Option<Self> {
        let value = |index: usize| row.get(index).copied().unwrap_or(f64::NAN);
        let ends = [row[start], row[start + width - 1]];
        let drops = [
            ends[0] - value(start.wrapping_sub(1)),
            ends[1] - value(start + width),
        ];
        if (drops[0] <= least) | (drops[1] <= least) {
            return None;
        }
        let left = [1, 2, 3, 4].map(|step| value(start.wrapping_sub(step)));
        let right = [0, 1, 2, 3].map(|step| value(start + width + step));
        let hidden = [left, right].map(|side| (side[0] + side[1] + side[2]).is_nan());
        let sides = match hidden {
            [false, false] => [left, right],
            [false, true] => [left, left],
            [true, false] => [right, right],
            [true, true] => return None,
        };
        let own = &row[start..start + width];
        let top = own.iter().copied().fold(ends[0], f64::max);
        let whole = !own.iter().any(|y| y.is_nan());
        whole.then_some(Self {
            start,
            width,
            ends,
            top,
            sides,
            hidden,
            drops,
        })
    }

    #[inline(always)]
    pub fn is_spike(&self, threshold: f64, noise: f64, step: f64) -> bool {
        let Self {
            ends,
            top,
            sides: [left, right],
            ..
        } = *self;
        let height = top - 0.5 * (left[0] + right[0]);
        let falls = [ends[0] - left[0], ends[1] - right[0]];
        let wings = [left[0] - left[1], right[0] - right[1]];
        // A slope cancels in the sums over both sides.
        let (fall, wing) = (falls[0] + falls[1], (wings[0] + wings[1]).abs());
        let cut = self.drops.iter().any(|drop| drop.is_nan());
        let least = least_wings(self.width, step);
        let one_sided = (ONE_SIDED * least).min(if cut { WINGS_CUT } else { 1.0 });
        let allowed = match self.hidden {
            [true, _] => 2.0 * falls[1] * one_sided,
            [_, true] => 2.0 * falls[0] * one_sided,
            _ => fall * least,
        };
        let level = || {
            let bends = self.sides.iter().flat_map(|side| side.windows(3));
            let roughest = bends
                .map(|y| bend(y[0], y[1], y[2]).abs())
                .fold(0.0, f64::max);
            2.0 * roughest - DOUBT * noise < allowed
        };
        // One ray can leave several spikes side by side.
        let corners = || {
            2.0 * (falls[0] - wings[0]).min(falls[1] - wings[1])
                > CORNER * fall + 2.0 * DOUBT * noise
        };
        // Without noise, rounding error must not pass for a spike.
        height > (threshold * noise).max(1e-12 * top.abs())
            && self.drops[0].min(self.drops[1]) > (0.1 * height).max(0.5 * threshold * noise)
            && wing + DOUBT * noise < allowed
            && (level() || (self.width == 1 && corners()))
    }

    /// Also takes the point on each side into which the spike's charge has spread.
    pub fn flatten(&self, row: &mut [f64], noise: f64) {
        let spread = self.sides.map(|[next, outer, far, _]| {
            next - outer > 3.0 * noise && -bend(next, outer, far) > DOUBT * noise
        });
        let [before, after] = [0, 1].map(|side| usize::from(spread[side] && !self.hidden[side]));
        let [left, right] = [0, 1].map(|side| self.sides[side][usize::from(spread[side])]);
        let spike = &mut row[self.start - before..self.start + self.width + after];
        let step = (right - left) / (spike.len() + 1) as f64;
        for (count, value) in (1..).zip(spike) {
            *value = value.min(left + step * f64::from(count));
        }
    }
}
