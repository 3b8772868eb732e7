//! What a user's shader may do with rows: what it is proved to do, or promises.

use super::analysis::{Partial, Pass, Phase, Source};
use super::form::Form;
use super::layout::Row;
use super::proof::{self, Bound};
use super::{grids, refusal};
use crate::job::buffers::Place;
use crate::job::commands::{BoundValue, Counts, Dispatch, Flow};
use crate::job::size::Size;
use crate::{Element, Reduction, Result, Role, Variable};

impl Pass<'_> {
    pub fn dispatch(&mut self, dispatch: &Dispatch) -> Result<()> {
        let grid = self.grid(dispatch)?;
        let (mut by_row, mut accumulated, mut bound) = (Vec::new(), Vec::new(), Vec::new());
        for (variable, value) in dispatch.bindings() {
            match value {
                BoundValue::Buffer(place) => match self.layout.row(place)? {
                    Some(row) if variable.used => {
                        bound.push((variable, Bound::Rows(self.elements(place, &row, variable)?)));
                        by_row.push((place, variable));
                    }
                    Some(_) => {}
                    None => {
                        self.check_range(place)?;
                        if variable.is_written {
                            accumulated.push((place, variable));
                        } else {
                            self.read_constant(place)?;
                        }
                    }
                },
                BoundValue::Inline(value) => {
                    let gaps =
                        value.gaps.iter().map(|gap| Ok((gap.offset_bytes, self.form(&gap.size)?)));
                    let mut gaps = gaps.collect::<Result<Vec<_>>>()?;
                    gaps.retain(|(_, form)| !form.is_constant());
                    bound.push((variable, Bound::Inline(gaps)));
                }
                BoundValue::Image(_) | BoundValue::Sampler(_) => {}
            }
        }
        // All starts come first, since two ranges of one buffer may accumulate.
        let plans = (accumulated.iter())
            .map(|&(place, variable)| self.accumulation(dispatch, place, variable));
        for (place, kind, start) in plans.collect::<Result<Vec<_>>>()? {
            self.write_partial(place, kind, Source::Shader { start })?;
        }
        let (halo, is_promised) = self.halo(dispatch, grid, &bound)?;
        if is_promised {
            grids::check_reach(dispatch, self.layout, &self.whole.sizes, halo, &bound)?;
        }
        if is_promised || !accumulated.is_empty() {
            self.found.promised.push(self.command);
        }
        if let Some((place, _)) = accumulated.first() {
            if halo > 0 {
                return Err(refusal(format!(
                    "it has a halo, whose rows it would count twice into `{}`; write a value for \
                     each row and `reduce` those, or promise `halo = 0` on it",
                    place.text
                )));
            }
            by_row.iter().for_each(|(place, _)| self.use_rows(place));
        }
        let read = by_row.iter().filter(|(_, variable)| variable.is_read);
        let spread = read.map(|(place, _)| self.states[place.buffer].halo).max().unwrap_or(0);
        // A shader may leave any element as it was, so earlier damage stays.
        for (place, _) in by_row.iter().filter(|(_, variable)| variable.is_written) {
            let state = &mut self.states[place.buffer];
            state.halo = state.halo.max(spread.saturating_add(halo));
        }
        Ok(())
    }

    /// A dispatch that accumulates is kept from the halo, so it cannot fill that for later commands.
    pub fn check_accumulations(&self) -> Result<()> {
        for (step, phase) in self.job.steps.iter().zip(&self.found.phases) {
            let (Flow::Dispatch(dispatch), Phase::Chunk(in_chunk)) = (step.flow(), phase) else {
                continue;
            };
            for (place, role) in dispatch.places() {
                let writes_rows = role != Role::Read && self.layout.row(place)?.is_some();
                if writes_rows && self.found.halo > 0 && !in_chunk.partials.is_empty() {
                    return Err(step.blame(refusal(format!(
                        "it both accumulates and writes the rows of `{}`, so it would count the \
                         job's halo twice; do these in two commands",
                        place.text
                    ))));
                }
            }
        }
        Ok(())
    }

    fn form(&self, size: &Size) -> Result<Form> {
        match self.layout.forms.of(size, &self.whole.sizes) {
            Form::Meaningless => Err(refusal(format!(
                "`{size}` asks for the origin of a derived size; compute it from `{}.origin`",
                self.layout.along
            ))),
            form => Ok(form),
        }
    }

    /// How the threads follow the rows, if the grid has one dimension.
    fn grid(&self, dispatch: &Dispatch) -> Result<Option<Form>> {
        let (sizes, unit) = match &dispatch.counts {
            Counts::Threads(sizes) => (sizes, 1),
            Counts::Groups(sizes) => (sizes, dispatch.shader.workgroup_size()[0]),
            Counts::Indirect(place) => {
                return Err(refusal(format!(
                    "its grid comes from `{}`, and so cannot follow a chunk's rows; give it `threads`",
                    place.text
                )));
            }
        };
        let forms = sizes.iter().map(|size| self.form(size)).collect::<Result<Vec<_>>>()?;
        if forms.contains(&Form::Placed) {
            let along = &self.layout.along;
            return Err(refusal(format!(
                "its grid depends on `{along}.origin`, which only an inline value may"
            )));
        }
        Ok(match forms[..] {
            [Form::Linear { factor, offset: 0.., divisor }, ref rest @ ..]
                if rest.iter().all(|&form| form == Form::Constant(1)) =>
            {
                Some(Form::Linear {
                    factor: factor.saturating_mul(unit.into()),
                    offset: 0,
                    divisor,
                })
            }
            _ => None,
        })
    }

    /// How many elements of `variable` make a row. A chunk may start at any row, so they must be whole.
    fn elements(&self, place: &Place, row: &Row, variable: &Variable) -> Result<u64> {
        let (text, name, layout) = (&place.text, &variable.name, variable.layout);
        let stride =
            layout.stride_bytes.filter(|_| layout.is_runtime_sized && layout.fixed_bytes == 0);
        let Some(stride) = stride.map(u64::from) else {
            return Err(refusal(format!(
                "`{text}` is cut, so `{name}` must be a runtime array and nothing else"
            )));
        };
        if !row.size_bytes().is_multiple_of(stride) {
            return Err(refusal(format!(
                "a row of `{text}` has {} bytes, but an element of `{name}` has {stride}; give the \
                 buffer a second dimension that makes rows of whole elements, or widen it with a map",
                row.size_bytes()
            )));
        }
        Ok(row.size_bytes() / stride)
    }

    fn check_range(&self, place: &Place) -> Result<()> {
        for size in place.start.iter().chain(&place.end) {
            if !self.form(size)?.is_constant() {
                return Err(refusal(format!(
                    "the range `{}` would change from chunk to chunk; if it means all the rows, \
                     write `{}.total`",
                    place.text, self.layout.along
                )));
            }
        }
        Ok(())
    }

    /// The rows that it reaches, and whether that is taken on trust.
    fn halo(
        &self,
        dispatch: &Dispatch,
        grid: Option<Form>,
        bound: &[(&Variable, Bound)],
    ) -> Result<(u64, bool)> {
        if let Some(size) = &dispatch.halo {
            if !self.form(size)?.is_constant() {
                return Err(refusal(format!(
                    "the halo `{size}` depends on `{}`",
                    self.layout.along
                )));
            }
            return Ok((self.whole.sizes.evaluate(size, "halo")?, true));
        }
        let Err(doubt) = proof::element_wise(dispatch.shader.kernel(), grid, bound) else {
            return Ok((0, false));
        };
        self.promises.halo.map(|halo| (halo, true)).ok_or_else(|| {
            refusal(format!(
                "shader `{}` is not proved element-wise, since {doubt}; if a row's result needs no \
                 rows further than N away, promise that with `halo = N` on the dispatch, or with \
                 `--halo N`",
                dispatch.shader.name()
            ))
        })
    }

    /// How `place` combines, and the constant that it starts from.
    fn accumulation<'p>(
        &mut self,
        dispatch: &Dispatch,
        place: &'p Place,
        variable: &Variable,
    ) -> Result<(&'p Place, Reduction, Option<usize>)> {
        let (buffer, shader) = (&self.job.buffers[place.buffer], dispatch.shader.name());
        let name = &buffer.name;
        let in_file = dispatch.combine.iter().find(|(index, _)| *index == place.buffer);
        let Some(kind) = in_file.map(|&(_, kind)| kind).or(self.promised_kind(place)) else {
            return Err(refusal(format!(
                "shader `{shader}` writes `{name}`, which has a fixed size; if it only accumulates \
                 into it, promise that with `combine = {{ {name} = \"sum\" }}` on the dispatch, or \
                 with `--combine {name}=sum` (or `product`, `min`, `max`)"
            )));
        };
        // Storing a sum over zeros is the same as adding it.
        let starts_as_identity =
            kind == Reduction::Sum && self.states[place.buffer].last_writer.is_none();
        if !variable.is_read && !starts_as_identity {
            return Err(refusal(format!(
                "shader `{shader}` overwrites `{name}` without reading it, so it does not accumulate"
            )));
        }
        if Element::from(buffer.scalar).is_raw() {
            return Err(refusal(format!(
                "`{name}` holds {}, which a shader sees only as packed bytes; accumulate in 32 bits",
                buffer.scalar
            )));
        }
        let state = self.states[place.buffer];
        let Some(command) = state.total else {
            let start = (!starts_as_identity).then(|| self.constant(place)).transpose()?;
            return Ok((place, kind, start));
        };
        // An extreme that only carries on from another can start where that one did.
        let earlier = (self.found.partials.iter())
            .rfind(|earlier| earlier.place.buffer == place.buffer)
            .filter(|earlier| earlier.place.text == place.text && earlier.kind == kind)
            .filter(|earlier| earlier.is_extreme() && state.last_writer == Some(command));
        let start = earlier.and_then(Partial::start);
        let is_extreme = matches!(kind, Reduction::Min | Reduction::Max);
        if start.is_none() && is_extreme && place.scalar != buffer.scalar {
            return Err(refusal(format!(
                "shader `{shader}` compares with the bits of `{name}`, which depend on all the rows \
                 through command {command}; accumulate into a buffer of its own, and join the two \
                 with a map"
            )));
        }
        Ok((place, kind, start))
    }
}
