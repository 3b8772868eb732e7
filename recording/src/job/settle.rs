//! Gives named sizes their values: from the caller, from data, and last from `[sizes]`.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use super::commands::Step;
use super::size::{Facet, Fault, Size};
use super::{Job, invalid};
use crate::{Result, suggest};

/// The data of an upload that fills a whole buffer, or spans the first mip level of an image.
pub(super) struct Filling<'a> {
    pub step: &'a Step,
    pub name: &'a str,
    pub declared: Vec<Size>,
    pub shape: &'a [u64],
    /// How messages refer to the data.
    pub origin: &'a str,
}

#[derive(Clone, Debug)]
struct Settled {
    value: u64,
    origin: String,
}

/// The value of each name in the whole job.
#[derive(Clone, Debug, Default)]
pub(super) struct Values {
    settled: BTreeMap<String, Settled>,
    /// The entries of `[sizes]` that gave values, each after those that it uses.
    pub defaults: Vec<(String, Size)>,
}

#[derive(Clone)]
pub(super) struct Sizes<'a> {
    job: &'a Job,
    pub whole: Arc<Values>,
    /// The origin and the value of each name in a chunk, where those are not the whole job's.
    /// A default that has no value there is an error only if it is used.
    in_chunk: BTreeMap<String, Result<(u64, u64)>>,
}

impl<'a> Sizes<'a> {
    pub fn settle(job: &'a Job, given: &[(String, u64)], fillings: &[Filling]) -> Result<Self> {
        let mut sizes = Self::of(job, Arc::default());
        for (name, value) in given {
            if !job.size_names.contains(name) {
                let hint = suggest::hint(name, job.size_names.iter().map(String::as_str));
                return Err(invalid(format!("no size is named `{name}`; {hint}")));
            }
            sizes.set(name, *value, "`--size`")?;
        }
        let mut flat = Vec::new();
        for filling in fillings {
            let set = match filling.declared.len() {
                1 => sizes.take_shape(filling, &[filling.len()]),
                rank if rank == filling.shape.len() => sizes.take_shape(filling, filling.shape),
                _ if filling.shape.len() <= 1 => {
                    flat.push(filling);
                    Ok(())
                }
                _ => Err(invalid(format!(
                    "{} has the shape {:?}, but `{}` takes flat data or the shape {}",
                    filling.origin,
                    filling.shape,
                    filling.name,
                    filling.describe_declared()
                ))),
            };
            set.map_err(|error| filling.step.blame(error))?;
        }
        while sizes.take_a_length(&flat)? || sizes.take_defaults(&flat)? {}
        Ok(sizes)
    }

    pub fn of(job: &'a Job, whole: Arc<Values>) -> Self {
        Self { job, whole, in_chunk: BTreeMap::new() }
    }

    /// The sizes that a chunk with these `rows` of `along` sees.
    pub fn in_chunk(&self, along: &str, rows: &Range<u64>) -> Self {
        let mut sizes = Self::of(self.job, self.whole.clone());
        sizes.in_chunk.insert(along.to_owned(), Ok((rows.start, rows.end - rows.start)));
        for (name, size) in self.whole.defaults.iter().filter(|(name, _)| name != along) {
            sizes.in_chunk.insert(name.clone(), sizes.evaluate(size, name).map(|value| (0, value)));
        }
        sizes
    }

    /// The sizes of a whole job in which `along` is `rows`. A default with no value there keeps its own.
    pub fn with_rows(&self, along: &str, rows: u64) -> Self {
        let mut sizes = Self::of(self.job, self.whole.clone());
        let replace = |sizes: &mut Self, name: &str, value| {
            if let Some(settled) = Arc::make_mut(&mut sizes.whole).settled.get_mut(name) {
                settled.value = value;
            }
        };
        replace(&mut sizes, along, rows);
        for (name, size) in self.whole.defaults.iter().filter(|(name, _)| name != along) {
            if let Ok(value) = sizes.evaluate(size, name) {
                replace(&mut sizes, name, value);
            }
        }
        sizes
    }

    /// As [`evaluate`](Self::evaluate), but as in the whole job even in a chunk.
    pub fn evaluate_whole(&self, size: &Size, user: &str) -> Result<u64> {
        Self::of(self.job, self.whole.clone()).evaluate(size, user)
    }

    /// The value of a size that stands in the buffer or under the key `user`.
    pub fn evaluate(&self, size: &Size, user: &str) -> Result<u64> {
        let value_of = |name: &str, facet| match (facet, self.in_chunk.get(name)) {
            (Facet::Origin | Facet::Value, Some(Err(_))) => None,
            (Facet::Origin, Some(&Ok((origin, _)))) => Some(origin),
            (Facet::Origin, None) => self.value(name).map(|_| 0),
            (Facet::Value, Some(&Ok((_, value)))) => Some(value),
            _ => self.value(name),
        };
        size.evaluate_facets(value_of).map_err(|fault| {
            let problem = match fault {
                Fault::Unknown(name) if let Some(Err(error)) = self.in_chunk.get(name) => {
                    return error.clone();
                }
                Fault::Unknown(name) => return size.error(self.describe_unknown(name, user)),
                Fault::Negative(value) => format!("is {value}, which is negative"),
                Fault::DivisionByZero => "divides by zero".to_owned(),
                Fault::Overflow => "overflows".to_owned(),
            };
            let values = self.describe_values([size]);
            size.error(format!("the size `{size}` of `{user}` {problem}{values}"))
        })
    }

    /// As [`evaluate`](Self::evaluate), where a device takes 32 bits.
    pub fn evaluate_u32(&self, size: &Size, user: &str) -> Result<u32> {
        let value = self.evaluate(size, user)?;
        u32::try_from(value).map_err(|_| {
            let values = self.describe_values([size]);
            size.error(format!("the size `{size}` of `{user}` does not fit in a u32{values}"))
        })
    }

    /// The settled names among `sizes` as a clause to end a message, with where each came from.
    pub fn describe_values<'s>(&self, sizes: impl IntoIterator<Item = &'s Size>) -> String {
        let names: BTreeSet<&str> = sizes.into_iter().flat_map(Size::names).collect();
        let values: Vec<String> = (names.into_iter())
            .filter_map(|name| {
                let Settled { value, origin } = self.whole.settled.get(name)?;
                Some(match self.in_chunk.get(name) {
                    Some(Ok((_, own))) if own != value => format!("{name} = {own} in a chunk"),
                    _ => format!("{name} = {value} from {origin}"),
                })
            })
            .collect();
        if values.is_empty() { String::new() } else { format!(" ({})", values.join(", ")) }
    }

    fn describe_unknown(&self, name: &str, user: &str) -> String {
        let remedy = match self.job.default_sizes.iter().find(|(known, _)| known == name) {
            Some((_, default)) => format!("`[sizes]` makes it `{default}`, which has none either"),
            None => format!("give it one with `--size {name}=N`, by an input or in `[sizes]`"),
        };
        let buffers = self.job.buffers.iter().map(|buffer| buffer.name.as_str());
        let known = self.whole.settled.keys().map(String::as_str).chain(buffers);
        // Any one letter is a single edit from any other.
        let nearest = suggest::nearest(name, known).filter(|_| name.len() > 1);
        let hint = nearest.map(|near| format!("; or did you mean `{near}`?")).unwrap_or_default();
        format!("the size `{name}` of `{user}` has no value; {remedy}{hint}")
    }

    /// That in the whole job.
    pub fn value(&self, name: &str) -> Option<u64> {
        self.whole.settled.get(name).map(|settled| settled.value)
    }

    fn set(&mut self, name: &str, value: u64, origin: &str) -> Result<()> {
        let new = || Settled { value, origin: origin.to_owned() };
        let first =
            Arc::make_mut(&mut self.whole).settled.entry(name.to_owned()).or_insert_with(new);
        if first.value == value {
            return Ok(());
        }
        Err(invalid(format!(
            "the size `{name}` is {} from {}, but {value} from {origin}",
            first.value, first.origin
        )))
    }

    fn take_shape(&mut self, filling: &Filling, shape: &[u64]) -> Result<()> {
        for (size, &value) in filling.declared.iter().zip(shape) {
            if let Some(name) = size.bare_name() {
                self.set(name, value, filling.origin)?;
            }
        }
        Ok(())
    }

    /// Settles one name from flat data whose buffer has no other unknown, if there is any.
    fn take_a_length(&mut self, flat: &[&Filling]) -> Result<bool> {
        for filling in flat {
            let Filling { name: buffer, declared: shape, .. } = filling;
            let mut unknown =
                shape.iter().flat_map(Size::names).filter(|n| self.value(n).is_none());
            let Some(name) = unknown.next() else { continue };
            if unknown.any(|other| other != name) || !filling.has_bare(name) {
                continue;
            }
            let compare = |value| self.compare_len(shape, name, value, filling.len());
            // A bare name is a factor of the length, so it is no greater.
            let value = first_where(filling.len(), |value| compare(value).is_ge());
            if compare(value).is_eq() && !compare(value + 1).is_eq() {
                self.set(name, value, filling.origin)?;
                return Ok(true);
            }
            // An empty buffer says nothing about its other dimensions.
            if filling.len() > 0 {
                return Err(filling.step.blame(invalid(format!(
                    "{} has {} elements, which no value of `{name}` fits into `{buffer}` of shape {}{}",
                    filling.origin,
                    filling.len(),
                    filling.describe_declared(),
                    self.describe_values(shape)
                ))));
            }
        }
        Ok(false)
    }

    /// How the element count of `shape` compares with `len` if `name` has this `value`.
    fn compare_len(&self, shape: &[Size], name: &str, value: u64, len: u64) -> Ordering {
        let value_of = |other: &str| if other == name { Some(value) } else { self.value(other) };
        let product = shape.iter().try_fold(1u64, |product, size| {
            product.checked_mul(size.evaluate(value_of)?).ok_or(Fault::Overflow)
        });
        match product {
            Ok(product) => product.cmp(&len),
            Err(Fault::Overflow) => Ordering::Greater,
            Err(_) => Ordering::Less,
        }
    }

    /// Takes values from `[sizes]`: first those that no data could give, then one buffer's at a time,
    /// since each may let data settle more.
    fn take_defaults(&mut self, flat: &[&Filling]) -> Result<bool> {
        let mut ready: Vec<&(String, Size)> = (self.job.default_sizes.iter())
            .filter(|(name, _)| self.value(name).is_none())
            .filter(|(_, size)| size.names().all(|name| self.value(name).is_some()))
            .collect();
        let first_filling = |name: &str| flat.iter().position(|filling| filling.has_bare(name));
        let turn = ready.iter().map(|(name, _)| first_filling(name)).min();
        ready.retain(|(name, _)| Some(first_filling(name)) == turn);
        for (name, size) in &ready {
            self.set(name, self.evaluate(size, name)?, "`[sizes]`")?;
            Arc::make_mut(&mut self.whole).defaults.push((name.clone(), size.clone()));
        }
        Ok(!ready.is_empty())
    }
}

impl Filling<'_> {
    fn len(&self) -> u64 {
        self.shape.iter().product()
    }

    fn describe_declared(&self) -> String {
        format!("[{}]", Vec::from_iter(self.declared.iter().map(Size::to_string)).join(", "))
    }

    fn has_bare(&self, name: &str) -> bool {
        self.declared.iter().any(|size| size.bare_name() == Some(name))
    }
}

/// The least value for which `holds` has turned true, or else `max`.
fn first_where(max: u64, holds: impl Fn(u64) -> bool) -> u64 {
    let (mut low, mut high) = (0, max);
    while low < high {
        let middle = low.midpoint(high);
        if holds(middle) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    low
}
