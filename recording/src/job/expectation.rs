//! Comparing a download with what its file expects.

use std::fmt;

use super::commands::Origin;
use super::data::{self, DataType, Loaded, Number, Source, Texels};
use super::document::{Node, Table};
use super::{JobOutput, invalid};
use crate::{ImageArea, Result, Scalar};

/// An expectation as the file states it.
#[derive(Clone, Debug)]
pub(super) struct Expected {
    source: Source,
    tolerance: Tolerance,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Tolerance {
    absolute: f64,
    relative: f64,
}

impl Expected {
    pub fn parse(table: Table, scalar: Scalar) -> Result<Option<Self>> {
        let bound = |key| table.get(key).map_or(Ok(0.0), tolerance);
        let tolerance = Tolerance { absolute: bound("atol")?, relative: bound("rtol")? };
        let source = match table.at_most_one_of(&["expect", "expect_file"])? {
            Some(node) if node.key == "expect" => Source::Array(node.values(scalar)?),
            Some(node) => Source::File(node.path()?),
            None => return Ok(None),
        };
        Ok(Some(Self { source, tolerance }))
    }

    pub fn load(&self, output: &JobOutput) -> Result<Expectation> {
        let JobOutput { name, data_type, shape, area, origin, .. } = output;
        let values = self.source.load(*data_type, "`expect`", name)?;
        if let Some(problem) = values.misfit(shape, name) {
            return Err(invalid(problem));
        }
        let (name, shape, origin) = (name.clone(), shape.clone(), origin.clone());
        let image = match data_type {
            DataType::Numbers(_) => None,
            DataType::Texels(texels) => area.map(|area| (*texels, area)),
        };
        let warning = (!values.warnings.is_empty()).then(|| values.warnings.join("; "));
        Ok(Expectation { values, warning, tolerance: self.tolerance, name, shape, image, origin })
    }
}

fn tolerance(node: Node) -> Result<f64> {
    let value = node.number()?.to_f64();
    if value.is_finite() && value >= 0.0 {
        return Ok(value);
    }
    Err(node.must_be("a finite number from 0 up"))
}

impl Tolerance {
    fn accepts(self, actual: Number, expected: Number) -> bool {
        let allowed = self.absolute + self.relative * expected.to_f64().abs();
        if let (Number::Integer(actual), Number::Integer(expected)) = (actual, expected) {
            // An `f64` cannot tell large 64-bit integers apart.
            return actual.abs_diff(expected) <= allowed as u128;
        }
        let (actual, expected) = (actual.to_f64(), expected.to_f64());
        if actual.is_finite() && expected.is_finite() {
            return (actual - expected).abs() <= allowed;
        }
        actual == expected || (actual.is_nan() && expected.is_nan())
    }
}

/// The values that a [`JobOutput`] should have, with their tolerance.
#[derive(Debug)]
pub struct Expectation {
    values: Loaded,
    warning: Option<String>,
    tolerance: Tolerance,
    name: String,
    shape: Vec<u64>,
    image: Option<(Texels, ImageArea)>,
    origin: Origin,
}

impl Expectation {
    /// Compares the downloaded bytes as `numpy.isclose` does, with NaN equal to NaN.
    pub fn check(&self, actual: &[u8]) -> Result<(), Mismatch> {
        let (scalar, expected) = (self.values.array.scalar(), self.values.array.bytes());
        if actual == expected {
            return Ok(());
        }
        let stride = scalar.size_bytes() as usize;
        let len = expected.len() / stride;
        if actual.len() != expected.len() {
            let problem = format!("it has {} bytes, not {}", actual.len(), expected.len());
            return Err(self.mismatch(0, len, &problem));
        }
        let pairs = data::elements(scalar, actual).zip(data::elements(scalar, expected));
        let mut differing = pairs.enumerate().filter(|(_, (actual, expected))| {
            !self.tolerance.accepts(actual.number(), expected.number())
        });
        let Some((first, (actual, expected))) = differing.next() else { return Ok(()) };
        let count = 1 + differing.count();
        let element = match &self.image {
            Some((texels, area)) => texels.describe_in_image(first as u64, area),
            None => data::describe_element(first as u64, &self.shape),
        };
        let Tolerance { absolute, relative } = self.tolerance;
        let problem = format!(
            "{count} of {len} elements differ (atol {absolute:?}, rtol {relative:?}); \
             the first is {element}, which is {actual}, not {expected}"
        );
        Err(self.mismatch(first, count, &problem))
    }

    /// The message to show if the expected values were rounded to the download's type.
    pub fn warning(&self) -> Option<&str> {
        self.warning.as_deref()
    }

    fn mismatch(&self, first_index: usize, count: usize, problem: &str) -> Mismatch {
        let error = invalid(format!("`{}` is not as expected: {problem}", self.name));
        Mismatch { first_index, count, message: self.origin.blame(error).to_string() }
    }
}

/// How a download differs from its [`Expectation`]. It prints with the file, line and values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch {
    first_index: usize,
    count: usize,
    message: String,
}

impl Mismatch {
    /// The flat index of the first element that differs.
    pub fn first_index(&self) -> usize {
        self.first_index
    }

    /// How many elements differ.
    pub fn count(&self) -> usize {
        self.count
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Mismatch {}

#[cfg(test)]
mod tests {
    use super::Number::{Float, Integer};
    use super::*;

    const EXACT: Tolerance = Tolerance { absolute: 0.0, relative: 0.0 };

    #[test]
    fn large_integers_compare_exactly() {
        let max = i128::from(u64::MAX);
        assert!(!EXACT.accepts(Integer(max - 1), Integer(max)));
        let within_one = Tolerance { absolute: 1.5, relative: 0.0 };
        assert!(within_one.accepts(Integer(max - 1), Integer(max)));
        assert!(!within_one.accepts(Integer(max - 2), Integer(max)));
    }

    #[test]
    fn the_relative_tolerance_scales_with_the_expected_value() {
        let half = Tolerance { absolute: 0.0, relative: 0.5 };
        assert!(half.accepts(Float(1.0), Float(2.0)));
        assert!(!half.accepts(Float(2.0), Float(1.0)));
    }

    #[test]
    fn no_tolerance_reaches_infinity_or_nan() {
        let wide = Tolerance { absolute: 1e300, relative: 1.0 };
        assert!(!wide.accepts(Float(1.0), Float(f64::INFINITY)));
        assert!(!wide.accepts(Float(f64::NEG_INFINITY), Float(f64::INFINITY)));
        assert!(!wide.accepts(Float(f64::NAN), Float(1.0)));
        assert!(EXACT.accepts(Float(f64::INFINITY), Float(f64::INFINITY)));
        assert!(EXACT.accepts(Float(f64::NAN), Float(-f64::NAN)));
        assert!(EXACT.accepts(Float(-0.0), Float(0.0)));
    }
}
