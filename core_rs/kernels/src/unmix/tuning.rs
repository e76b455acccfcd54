//! The fit's constants, each with its reason. How far to believe a fit is not set here: the scorer learns that.

use super::pyramid::LEVELS;

/// The misfit at which the priors below hold. Their variances grow in step with it.
pub const USUAL_MISFIT: f32 = 0.1;
/// Replicates differ by this much; and with this much, the bands of two spectra only coincide.
pub const MISFIT_RANGE: [f32; 2] = [0.01, 0.7];
/// The standard deviations of the nuisance parameters that all substances share: the shift in
/// cm⁻¹, the stretch in cm⁻¹ per 1000, the log gain of the finest level, and that along the axis.
pub const SHIFT: f32 = 2.0;
pub const STRETCH: f32 = 0.6;
pub const RESOLUTION: f32 = 0.3;
pub const RESPONSE: f32 = 0.04;
/// The part of a change of resolution that each level has, for bands between Gaussian and Lorentzian.
pub const SHARPNESS: [f32; LEVELS] = [1.0, 0.45, 0.15, 0.03, 0.0, 0.0, 0.0];
/// So many of the strongest substances have nuisance parameters of their own.
pub const OWN_NUISANCE: usize = 3;
/// A background has several sources, whose ratios vary by this much along the axis.
pub const BLANK_TILT: f32 = 0.2;
/// A blank's bands count this much of a substance's towards the misfit, as it has more freedom.
pub const BLANK_MISFIT: f32 = 0.3;
/// The bands of a block rise and fall together by this many times the misfit.
pub const TOGETHER: f32 = 0.4;
/// A row is fitted when z² passes 2 ln K less this. That is low, since the scorer has the last word.
pub const ENTRY: f64 = 2.5;
/// At this misfit no band of the reference can be trusted to have its height, or to be there.
pub const LOOSE_MISFIT: f32 = 0.25;
/// A loose match may then have a band of this part of the mean power anywhere.
pub const STRAY_POWER: f32 = 0.4;
/// Each level holds twice the coefficients that its octave needs, and neighbouring levels overlap.
pub const REDUNDANCY: f32 = 2.5;
/// Student's degrees of freedom: for neighbouring coefficients, and for a block.
pub const DEGREES: [f32; 2] = [18.0, 120.0];
/// One substance's bands shift by so many cm⁻¹, and its finest level's log gain changes by so much.
pub const BAND_SHIFT: f32 = 0.9;
pub const BAND_WIDTH: f32 = 0.1;
/// A sample strays so many times further than replicates, which were made on one day.
pub const REPLICATES: f32 = 2.0;
/// Only the main form gives amounts, so it is measured wherever it has this part of another form's z.
pub const MAIN_FORM: f64 = 0.7;
/// A sample with more of its signal unexplained is `unknown`, whatever the scorer says.
pub const LARGE_UNEXPLAINED: f32 = 0.3;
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
pub const TRACE: f64 = 0.07;
pub const TRACE_ODDS: f64 = 0.01;
/// With less misfit and foreign signal than this, a signal is its substance's own at least so often.
pub const PLAIN: f32 = 0.14;
pub const PLAIN_TRUST: f32 = 0.85;
