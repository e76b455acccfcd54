//! The fit's constants, each with its reason. How far to believe a fit is not set here: the scorer learns that.

use super::pyramid::LEVELS;

macro_rules! tuning {
    ($($(#[$reason:meta])* $name:ident = $value:literal,)*) => {
        /// The priors of the fit. `python -m benchmarks.scorer.priors` searches for better ones.
        #[derive(Debug, Clone, Copy)]
        pub struct Tuning {
            $($(#[$reason])* pub $name: f32,)*
        }

        impl Default for Tuning {
            fn default() -> Self {
                Self { $($name: $value,)* }
            }
        }

        impl Tuning {
            pub fn each(&mut self) -> impl Iterator<Item = (&'static str, &mut f32)> {
                [$((stringify!($name), &mut self.$name),)*].into_iter()
            }
        }
    };
}

tuning! {
    /// The standard deviation of the axis's shift in cm⁻¹.
    shift = 2.0,
    /// That of its stretch, in cm⁻¹ per 1000.
    stretch = 0.6,
    /// That of the log gain of the finest level, as the resolution changes.
    resolution = 0.3,
    /// That of the log gain along the axis.
    response = 0.04,
    /// One substance's bands shift by so many cm⁻¹.
    band_shift = 0.9,
    /// A sample strays so many times further than replicates, which were made on one day.
    replicates = 2.0,
    /// A background has several sources, whose ratios vary by this much along the axis.
    blank_tilt = 0.2,
    /// A blank's bands count this much of a substance's towards the misfit, as it has more nuisance parameters.
    blank_misfit = 0.3,
    /// The weight of what the references share varies by this many times the misfit.
    shared = 2.0,
    /// At this misfit no band of the reference can be trusted to have its height, or to be there.
    loose_misfit = 0.25,
    /// A loose match may then have a band of this part of the mean power anywhere.
    stray_power = 1.0,
    /// Student's degrees of freedom for neighbouring coefficients.
    near_degrees = 18.0,
    /// The same for a block.
    block_degrees = 120.0,
    /// Each level holds twice the coefficients that its octave needs, and neighbouring levels overlap.
    redundancy = 2.5,
    /// A row is fitted when z² passes 2 ln K less this. That is low, since the scorer has the last word.
    entry = 2.5,
}

/// The misfit at which the priors above hold. Their variances grow in step with it.
pub const USUAL_MISFIT: f32 = 0.1;
/// Replicates differ by this much; and with this much, the bands of two spectra only coincide.
pub const MISFIT_RANGE: [f32; 2] = [0.01, 0.7];
/// The part of a change of resolution that each level has, for bands between Gaussian and Lorentzian.
pub const SHARPNESS: [f32; LEVELS] = [1.0, 0.45, 0.15, 0.03, 0.0, 0.0, 0.0];
/// So many of the strongest substances have nuisance parameters of their own.
pub const OWN_NUISANCE: usize = 3;
/// Only the main form gives amounts, so it is measured wherever it has this part of another form's z.
pub const MAIN_FORM: f64 = 0.7;
/// A sample with more of its signal unexplained is `unknown`, whatever the scorer says.
pub const LARGE_UNEXPLAINED: f32 = 0.3;
/// So is one whose residual is so many times its fit before single bands may change: those could make a look-alike of anything.
pub const LARGE_RESIDUAL: f32 = 1.4;
/// A Gaussian of this full width in cm⁻¹ lowers the log gain of level 1 by 1 against level 3's; measured on simulated bands.
pub const BROADENING: f32 = 18.0;
/// From this change of that log gain on, amounts go by the bands' areas.
pub const LARGE_BROADENING: f32 = 0.2;
/// A sample holds so many substances on average, each with this share.
pub const SUBSTANCES: f64 = 2.5;
pub const USUAL_SHARE: f64 = 0.4;
/// The odds of one substance against none are lower than that gives, since blanks are common.
pub const FIRST: f64 = 0.5;
/// Real references mimic each other's traces, so a share below this has only these odds of any other.
pub const TRACE: f64 = 0.08;
pub const TRACE_ODDS: f64 = 0.01;
/// That share follows a reference's brightness within these factors, as references may be on scales of their own.
pub const BRIGHTNESS: [f64; 2] = [0.4, 1.5];
/// With less misfit and foreign signal than this, a signal is its substance's own at least so often.
pub const PLAIN: f32 = 0.14;
pub const PLAIN_TRUST: f32 = 0.85;
/// A signal much smaller than the residual is that of whatever left the residual at least so often.
pub const MIMICKED: f32 = 0.2;
/// The most that one band's log height and its place in cm⁻¹ change, for each unit of misfit above the usual.
pub const BAND_CHANGE: [f32; 2] = [7.0, 14.0];
