//! The two axes of a plot: what they span, their ticks, and where a point falls.

use glam::Vec2;

use super::numbers::{round_up, tick};

/// For each axis, the values at its ends, or their logarithms.
pub type Window = [[f64; 2]; 2];

/// A curve that varies by less than this part of its size is drawn level. Any less is rounding.
const FLAT: f64 = 1e-5;

#[derive(Clone, Copy)]
pub struct Axes {
    /// The top left and the bottom right of the area that the data is drawn in.
    pub area: [Vec2; 2],
    pub window: Window,
    pub is_logarithmic: [bool; 2],
}

impl Axes {
    /// The window that holds these points, with a little room above and below.
    pub fn fit(points: impl Iterator<Item = [f64; 2]>, is_logarithmic: [bool; 2]) -> Window {
        let mut window = [[f64::INFINITY, f64::NEG_INFINITY]; 2];
        for point in
            points.map(|point| scaled(point, is_logarithmic)).filter(|[x, y]| (x + y).is_finite())
        {
            window = [0, 1]
                .map(|axis| [window[axis][0].min(point[axis]), window[axis][1].max(point[axis])]);
        }
        [0, 1].map(|axis| match window[axis] {
            [low, high] if low > high || low == 0.0 && high == 0.0 => [0.0, 1.0],
            [low, high] if high - low <= FLAT * high.abs() => {
                [low - 0.1 * high.abs(), high + 0.1 * high.abs()]
            }
            [low, high] => [-1.0, 1.0].map(
                |way| if way < 0.0 { low } else { high } + way * [0.01, 0.06][axis] * (high - low),
            ),
        })
    }

    /// It is not finite for a point that a logarithmic axis has no place for.
    pub fn place(&self, point: [f64; 2]) -> Vec2 {
        self.place_scaled(scaled(point, self.is_logarithmic))
    }

    pub fn place_scaled(&self, point: [f64; 2]) -> Vec2 {
        let [x, y] = [0, 1].map(|axis| {
            ((point[axis] - self.window[axis][0]) / (self.window[axis][1] - self.window[axis][0]))
                as f32
        });
        self.area[0] + Vec2::new(x, 1.0 - y) * (self.area[1] - self.area[0])
    }

    /// The window after a zoom by `factor` about a place.
    pub fn zoomed(&self, about: Vec2, factor: f64) -> Window {
        let share = (about - self.area[0]) / (self.area[1] - self.area[0]);
        [0, 1].map(|axis| {
            let [low, high] = self.window[axis];
            let pivot = low + (high - low) * f64::from([share.x, 1.0 - share.y][axis]);
            let new = [low, high].map(|end| pivot + (end - pivot) / factor);
            if new[1] - new[0] > 1e-9 * pivot.abs() && new[1].is_finite() {
                new
            } else {
                [low, high]
            }
        })
    }

    /// Round values along an axis, each with its label. Those on a logarithmic one are logarithms.
    pub fn ticks(&self, axis: usize) -> Vec<(f64, String)> {
        let ([low, high], length) = (self.window[axis], (self.area[1] - self.area[0])[axis]);
        let most = f64::from(length / [70.0, 34.0][axis]).max([3.0, 5.0][axis]);
        let multiples = |[low, high]: [f64; 2], spacing: f64| {
            let first = (low / spacing).ceil();
            (0..100)
                .map(move |count| (first + f64::from(count)) * spacing)
                .take_while(move |&value| value <= high)
        };
        let even = |[low, high]: [f64; 2]| {
            let spacing = round_up((high - low) / most);
            multiples([low, high], spacing).map(move |value| (value, tick(value, spacing)))
        };
        if !self.is_logarithmic[axis] {
            return even([low, high]).collect();
        } else if high - low < 1.0 {
            return even([low, high].map(libm::exp10))
                .map(|(value, label)| (libm::log10(value), label))
                .collect();
        }
        let factors: &[f64] = if 3.0 * (high - low) < most { &[1.0, 2.0, 5.0] } else { &[1.0] };
        let decades = multiples([low.floor(), high], ((high - low) / most).ceil()).map(libm::exp10);
        let all = decades.flat_map(|decade| {
            factors
                .iter()
                .map(move |factor| (libm::log10(factor * decade), tick(factor * decade, decade)))
        });
        all.filter(|own| (low..=high).contains(&own.0)).collect()
    }
}

fn scaled(point: [f64; 2], is_logarithmic: [bool; 2]) -> [f64; 2] {
    [0, 1].map(|axis| if is_logarithmic[axis] { libm::log10(point[axis]) } else { point[axis] })
}
