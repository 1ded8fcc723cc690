//! Edge-case inputs that expose errors that random inputs miss.

use super::problem::Problem;
use crate::base::Result;
use crate::base::error::skip;

type InputTransform = dyn Fn(&Problem, &mut [&mut [u32]]) -> Result<()>;

/// A transformation of a workload's random inputs.
pub struct EdgeCase {
    /// A phrase that completes “It is wrong on an input with …”.
    pub description: String,
    /// Whether gpulab adds this edge case to every exercise.
    pub(super) is_generic: bool,
    pub(super) transform: Box<InputTransform>,
}

impl EdgeCase {
    /// Creates an edge case that sets each element of the first input to `compute_element(index, random_value)`.
    pub(super) fn new(description: impl Into<String>, compute_element: impl Fn(u32, u32) -> u32 + 'static) -> Self {
        let transform = move |_: &Problem, inputs: &mut [&mut [u32]]| {
            for (index, element) in (0..).zip(&mut *inputs[0]) {
                *element = compute_element(index, *element);
            }
            Ok(())
        };
        Self { description: description.into(), is_generic: false, transform: Box::new(transform) }
    }
}

impl Problem {
    /// Returns a copy of the problem for each edge case, with its description.
    pub fn list_edge_cases(&self) -> Vec<(Self, String)> {
        let numbered_cases = (1..).zip((self.workload.list_edge_cases)(self));
        numbered_cases
            .map(|(number, case)| (Self { edge_case_number: Some(number), ..self.clone() }, case.description))
            .collect()
    }

    /// Returns the description of the selected edge case, if any.
    pub fn describe_edge_case(&self) -> Option<String> {
        self.get_edge_case().map(|case| case.description)
    }

    /// Returns whether the selected edge case is one that gpulab adds to every exercise.
    pub fn is_generic_edge_case(&self) -> bool {
        self.get_edge_case().is_some_and(|case| case.is_generic)
    }

    fn get_edge_case(&self) -> Option<EdgeCase> {
        (self.workload.list_edge_cases)(self).into_iter().nth(self.edge_case_number?.checked_sub(1)?)
    }

    /// Applies the selected edge case, if any, to the random `inputs`.
    pub fn apply_edge_case(&self, inputs: &mut [&mut [u32]]) -> Result<()> {
        let Some(number) = self.edge_case_number else { return Ok(()) };
        let (cases, id) = ((self.workload.list_edge_cases)(self), &self.workload.id);
        let Some(case) = number.checked_sub(1).and_then(|index| cases.get(index)) else {
            skip!("at this size {id} has {} edge cases, and no number {number}", cases.len());
        };
        (case.transform)(self, inputs)
    }
}
