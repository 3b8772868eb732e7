//! Which size is cut, and which buffers have rows.

use super::form::Forms;
use super::{Promises, SplitInput, refusal};
use crate::job::buffers::{Buffer, Place};
use crate::job::part::Part;
use crate::job::recorder::{Recorder, Uploads, upload_named};
use crate::job::settle::Sizes;
use crate::job::size::Size;
use crate::job::{Job, JobArguments, invalid};
use crate::{Result, Scalar, suggest};

#[derive(Debug)]
pub(super) struct Layout {
    pub along: String,
    pub rows: u64,
    pub forms: Forms,
    /// One for each buffer.
    pub buffers: Vec<Shape>,
}

#[derive(Debug)]
pub(super) enum Shape {
    Fixed(Vec<u64>),
    Rows(Row),
    /// Its size follows the cut size, but not as a number of rows.
    Irregular,
}

/// One row of a buffer.
#[derive(Clone, Debug)]
pub(super) struct Row {
    pub scalar: Scalar,
    /// The buffer's shape in a chunk of one row.
    pub shape: Vec<u64>,
    pub len: u64,
}

impl Row {
    pub fn size_bytes(&self) -> u64 {
        self.len * u64::from(self.scalar.size_bytes())
    }

    pub fn shape_of(&self, rows: u64) -> Vec<u64> {
        let mut shape = self.shape.clone();
        shape[0] = shape[0].saturating_mul(rows);
        shape
    }
}

impl Layout {
    pub fn new(
        job: &Job,
        sizes: &Sizes,
        arguments: &JobArguments,
        promises: &Promises,
    ) -> Result<Self> {
        let evaluate = |buffer: &Buffer| -> Result<Vec<u64>> {
            let shape = buffer.shape.iter().map(|size| sizes.evaluate(size, &buffer.name));
            let shape = shape.collect::<Result<Vec<_>>>()?;
            let overflows =
                || invalid(format!("the shape {shape:?} of `{}` overflows", buffer.name));
            size_bytes(buffer.scalar, &shape)
                .ok_or_else(|| overflows().at(buffer.location.clone()))?;
            Ok(shape)
        };
        let shapes = job.buffers.iter().map(evaluate).collect::<Result<Vec<_>>>()?;
        let along = match &promises.along {
            Some(along) => along.clone(),
            None => choose(job, arguments, &shapes)?,
        };
        let Some(rows) = sizes.value(&along) else {
            let hint = suggest::hint(&along, job.size_names.iter().map(String::as_str));
            return Err(invalid(format!(
                "no size named `{along}` has a value to cut along; {hint}"
            )));
        };
        let forms = Forms::new(&along, sizes);
        let classify = |(buffer, mut shape): (&Buffer, Vec<u64>)| {
            let is_constant = |size: &Size| forms.of(size, sizes).is_constant();
            let [leading, rest @ ..] = &buffer.shape[..] else { return Shape::Fixed(shape) };
            match forms.of(leading, sizes).per_row() {
                _ if !rest.iter().all(is_constant) => Shape::Irregular,
                _ if is_constant(leading) => Shape::Fixed(shape),
                None => Shape::Irregular,
                Some(per_row) => {
                    shape[0] = per_row;
                    let scalar = buffer.scalar;
                    size_bytes(scalar, &shape).map_or(Shape::Irregular, |_| {
                        Shape::Rows(Row { scalar, len: shape.iter().product(), shape })
                    })
                }
            }
        };
        let buffers: Vec<_> = job.buffers.iter().zip(shapes).map(classify).collect();
        if !buffers.iter().any(|shape| matches!(shape, Shape::Rows(_))) {
            return Err(refusal(format!(
                "no buffer has `{along}` as its first dimension and nowhere else; \
                 choose another size with `--along`"
            )));
        }
        Ok(Self { along, rows, forms, buffers })
    }

    /// One row of `place`, or `None` if its buffer has a fixed size.
    pub fn row(&self, place: &Place) -> Result<Option<Row>> {
        let (text, along) = (&place.text, &self.along);
        let row = match &self.buffers[place.buffer] {
            Shape::Fixed(_) => return Ok(None),
            Shape::Rows(row) => row,
            Shape::Irregular => {
                return Err(refusal(format!(
                    "the shape of `{text}` depends on `{along}`, but is not so many elements for \
                     each row; only a first dimension of `{along}` or a multiple of it can be cut"
                )));
            }
        };
        if place.start.is_some() || place.end.is_some() {
            return Err(refusal(format!(
                "`{text}` is a range of a buffer that is cut along `{along}`; use the whole buffer, \
                 or a shader with a `halo` to reach neighbouring rows"
            )));
        }
        let (scalar, stride) = (place.scalar, u64::from(place.scalar.size_bytes()));
        if !row.size_bytes().is_multiple_of(stride) {
            return Err(refusal(format!(
                "a row of `{text}` has {} bytes, which are not whole elements of {scalar}; \
                 give the buffer a second dimension that makes them so",
                row.size_bytes()
            )));
        }
        let len = row.size_bytes() / stride;
        Ok(Some(if scalar == row.scalar {
            row.clone()
        } else {
            Row { scalar, shape: vec![len], len }
        }))
    }

    /// The size of a row in each buffer that has any.
    pub fn row_bytes(&self) -> impl Iterator<Item = u64> {
        self.buffers.iter().filter_map(|shape| match shape {
            Shape::Rows(row) => Some(row.size_bytes()),
            _ => None,
        })
    }

    /// The inputs that are given by shape. It also holds all data to the size of its buffer.
    pub fn inputs(
        &self,
        job: &Job,
        whole: &Recorder,
        uploads: &Uploads,
    ) -> Result<Vec<SplitInput>> {
        let mut inputs = Vec::new();
        for (index, step) in job.steps.iter().enumerate() {
            let (Some(upload), Some(data)) = (step.upload(), &uploads.data[index]) else {
                continue;
            };
            let Part::Buffer(place) = &upload.to else { continue };
            let row = self.row(place)?;
            let shape = match &row {
                Some(row) => row.shape_of(self.rows),
                None => whole.resolve(place)?.shape,
            };
            if let Some(problem) = data.misfit(&shape, &place.text) {
                return Err(step.blame(invalid(problem + &whole.describe_sizes(&upload.to))));
            }
            if uploads.is_port[index] {
                let (name, row_bytes) = (upload.name.clone(), row.map(|row| row.size_bytes()));
                inputs.push(SplitInput { name, scalar: place.scalar, shape, row_bytes });
            }
        }
        Ok(inputs)
    }
}

/// `None` past what a recording can declare. A dimension of zero does not excuse the others.
fn size_bytes(scalar: Scalar, shape: &[u64]) -> Option<u64> {
    let factors = shape.iter().map(|&size| size.max(1));
    let product = factors.chain([scalar.size_bytes().into()]).try_fold(1, u64::checked_mul)?;
    (product <= i64::MAX as u64).then_some(if shape.contains(&0) { 0 } else { product })
}

/// The leading name of the largest given input or, with none given, of the largest buffer.
fn choose(job: &Job, arguments: &JobArguments, shapes: &[Vec<u64>]) -> Result<String> {
    let names = arguments.shapes.iter().map(|(name, _)| name);
    let given = names.chain(arguments.inputs.iter().map(|(name, _)| name)).filter_map(|name| {
        let Part::Buffer(place) = &upload_named(job, name).ok()?.1.to else { return None };
        Some(place.buffer)
    });
    let largest = |buffers: Vec<usize>| {
        let named = buffers.into_iter().filter_map(|index| {
            let buffer = &job.buffers[index];
            let name = buffer.shape.first()?.bare_name()?;
            Some((size_bytes(buffer.scalar, &shapes[index]), std::cmp::Reverse(index), name))
        });
        named.max().map(|(.., name)| name.to_owned())
    };
    largest(given.collect()).or_else(|| largest((0..shapes.len()).collect())).ok_or_else(|| {
        refusal(
            "no buffer has a name alone as its first dimension; give one the shape [\"n\", ...], \
             or choose a size with `--along`",
        )
    })
}
