//! Pixels to each of an app's own points. No app tells, so it is measured from a window's two sizes.

use desktop::backend::Rect;

/// Scales come in quarters, in steps of 5%, or as dots per inch over 96. The likeliest come first.
const STEPS_TO_ONE: [f64; 3] = [4.0, 20.0, 96.0];
/// In the app's points. Chromium rounds each edge outwards.
const ROUNDING: f64 = 2.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Scale(f64);

impl Default for Scale {
    fn default() -> Self {
        Self::ONE
    }
}

impl Scale {
    pub(super) const ONE: Self = Self(1.0);

    /// `own` may have borders that `real` lacks, or lack some.
    pub(super) fn whole(own: Rect, real: Rect) -> Option<Self> {
        let [across, down] = sides(own, real).map(|(own, real)| (real / own).round());
        (across == down && across >= 1.0).then_some(Self(across))
    }

    pub(super) fn fractional(own: Rect, real: Rect) -> Option<Self> {
        let sides = sides(own, real);
        let ratio = (sides[0].1 + sides[1].1) / (sides[0].0 + sides[1].0);
        let fits = |scale: &f64| sides.iter().all(|(own, real)| (real / scale - own).abs() <= ROUNDING);
        STEPS_TO_ONE.map(|steps| (ratio * steps).round() / steps).into_iter().find(fits).map(Self)
    }

    pub(super) fn apply(self, rect: Rect) -> Rect {
        let [x, y, width, height] =
            [rect.x, rect.y, rect.width, rect.height].map(|it| (f64::from(it) * self.0).round() as i32);
        Rect::new(x, y, width, height)
    }

    pub(super) fn inverse(self) -> Self {
        Self(self.0.recip())
    }
}

fn sides(own: Rect, real: Rect) -> [(f64, f64); 2] {
    [(own.width.into(), real.width.into()), (own.height.into(), real.height.into())]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sized(width: i32, height: i32) -> Rect {
        Rect::new(0, 0, width, height)
    }

    #[test]
    fn every_usual_scale_is_measured_exactly() {
        for scale in [0.75, 1.0, 1.1, 1.25, 1.5, 1.75, 2.0, 3.0, 140.0 / 96.0].map(Scale) {
            for own in (700..1000).map(|width| sized(width, width * 2 / 3)) {
                assert_eq!(Scale::fractional(own, scale.apply(own)), Some(scale), "{own:?}");
            }
        }
        assert_eq!(Scale::fractional(sized(560, 382), sized(700, 476)), Some(Scale(1.25)));
        assert_eq!(Scale::whole(sized(332, 356), sized(662, 686)), Some(Scale(2.0)));
    }

    #[test]
    fn a_size_that_the_app_has_yet_to_hear_of_gives_no_scale() {
        let (own, maximised) = (sized(355, 486), sized(1280, 880));
        assert_eq!([Scale::whole(own, maximised), Scale::fractional(own, maximised)], [None, None]);
    }
}
