//! The draws that a property makes, and that a report lists.

use std::any::type_name;
use std::fmt::Debug;
use std::panic::Location;

use super::{Source, short_name};
use crate::{Arbitrary, Draw, any};

impl Source {
    /// Draws a value, which a failure lists under its generator's name or its type.
    #[track_caller]
    #[inline]
    pub fn draw<G: Draw>(&mut self, generator: G) -> G::Output
    where
        G::Output: Debug,
    {
        self.draw_as(None, &generator)
    }

    /// Draws any value of a type.
    #[track_caller]
    #[inline]
    pub fn any<T: Arbitrary + Debug>(&mut self) -> T {
        self.draw(any::<T>())
    }

    /// Draws `true` with the given probability. It shrinks to `false`.
    #[track_caller]
    pub fn chance(&mut self, probability: f64) -> bool {
        self.draw(crate::chance(probability))
    }

    #[track_caller]
    #[inline]
    pub(crate) fn draw_as<G: Draw>(&mut self, argument: Option<&str>, generator: &G) -> G::Output
    where
        G::Output: Debug,
    {
        let is_recorded = !self.is_plain && self.open_draw(Location::caller(), argument);
        self.draws += 1;
        let value = generator.draw_from(self);
        self.draws -= 1;
        self.close();
        if is_recorded {
            let name = || generator.draw_name().or(argument.map(str::to_owned));
            self.describe(
                &|| name().unwrap_or_else(|| short_name(type_name::<G::Output>())),
                &value,
            );
            if let Some(recorder) = &self.recorder {
                recorder.stop_if_pointless();
            }
        }
        value
    }

    /// Lists a pinned example's value as if it had been drawn.
    pub(crate) fn pinned<T: Debug>(&mut self, name: &str, value: T) -> T {
        self.describe(&|| name.to_owned(), &value);
        value
    }
}
