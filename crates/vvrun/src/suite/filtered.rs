//! What directives with a `parameters` filter give.

use crate::expr::{Binding, Comparison, Expr};
use crate::header::Directive;

/// Values that each apply to the instances whose parameters pass their directive's filters.
#[derive(Clone, Debug)]
pub struct Filtered<T>(Vec<(Vec<Expr<Comparison>>, Vec<T>)>);

impl<T> Default for Filtered<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

fn pass(filters: &[Expr<Comparison>], parameters: &[Binding<'_>]) -> bool {
    filters.iter().all(|it| it.holds_with(parameters))
}

impl<T> Filtered<T> {
    pub fn add(&mut self, directive: &Directive, values: impl IntoIterator<Item = T>) {
        // Most kinds of directive stand once, and a suite may have many files.
        self.0.reserve_exact(usize::from(self.0.is_empty()));
        self.0.push((directive.for_parameters.clone(), values.into_iter().collect()));
    }

    /// Each value, and a test of whether it applies.
    pub fn each(&self) -> impl Iterator<Item = (&T, impl Fn(&[Binding<'_>]) -> bool)> {
        self.0.iter().flat_map(|(filters, values)| {
            values
                .iter()
                .map(|value| (value, |parameters: &[Binding<'_>]| pass(filters, parameters)))
        })
    }

    /// The values that apply to an instance with these parameters, in the header's order.
    pub fn with<'a>(&'a self, parameters: &[Binding<'_>]) -> impl Iterator<Item = &'a T> {
        self.0.iter().filter(move |it| pass(&it.0, parameters)).flat_map(|it| &it.1)
    }
}
