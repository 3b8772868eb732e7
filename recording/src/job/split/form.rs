//! How a size depends on the rows of a chunk.

use std::collections::BTreeMap;

use crate::job::settle::Sizes;
use crate::job::size::{Facet, Size, Term, apply};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Form {
    /// The same in every chunk.
    Constant(i128),
    /// `(factor * rows + offset) / divisor`, rounded up.
    Linear { factor: i128, offset: i128, divisor: i128 },
    /// Any other function of the rows.
    Irregular,
    /// It depends on where the chunk starts.
    Placed,
    /// It asks for the origin of a size that is derived from the cut one, which has none.
    Meaningless,
}

impl Form {
    /// `k`, if it is exactly `k` times the rows.
    pub fn per_row(self) -> Option<u64> {
        match self {
            Self::Linear { factor, offset: 0, divisor } if factor % divisor == 0 => {
                u64::try_from(factor / divisor).ok()
            }
            _ => None,
        }
    }

    pub fn is_constant(self) -> bool {
        matches!(self, Self::Constant(_))
    }

    fn combine(self, operator: char, other: Self) -> Option<Self> {
        use Form::{Constant, Linear, Meaningless, Placed};
        let linear = |factor, offset, divisor| match factor {
            0 => apply('/', offset, divisor).ok().map(Constant),
            _ => Some(Linear { factor, offset, divisor }),
        };
        let affine = |form| match form {
            Constant(offset) => Some((0, offset)),
            Linear { factor, offset, divisor: 1 } => Some((factor, offset)),
            _ => None,
        };
        match (self, other) {
            (Meaningless, _) | (_, Meaningless) => return Some(Meaningless),
            (Placed, _) | (_, Placed) => return Some(Placed),
            _ => {}
        }
        let on = |left, right| apply(operator, left, right).ok();
        match (operator, affine(self)?, affine(other)?) {
            ('+' | '-', (a, b), (c, d)) => linear(on(a, c)?, on(b, d)?, 1),
            ('*', (a, b), (0, by)) | ('*', (0, by), (a, b)) => linear(on(a, by)?, on(b, by)?, 1),
            ('/', (a, b), (0, by @ 1..)) if a % by == 0 => linear(a / by, on(b, by)?, 1),
            ('/', (a, b), (0, by @ 1..)) => linear(a, b, by),
            _ => None,
        }
    }
}

/// The form of every name.
#[derive(Debug)]
pub(super) struct Forms {
    along: String,
    /// Those that are not constant.
    varying: BTreeMap<String, Form>,
}

impl Forms {
    pub fn new(along: &str, sizes: &Sizes) -> Self {
        let rows = Form::Linear { factor: 1, offset: 0, divisor: 1 };
        let mut forms =
            Self { along: along.to_owned(), varying: [(along.to_owned(), rows)].into() };
        for (name, size) in sizes.whole.defaults.iter().filter(|(name, _)| name != along) {
            let form = forms.of(size, sizes);
            if !form.is_constant() {
                forms.varying.insert(name.clone(), form);
            }
        }
        forms
    }

    /// Whether `size` grows with the data, if only through a `.total`.
    pub fn follows_rows(&self, size: &Size) -> bool {
        size.names().any(|name| self.varying.contains_key(name))
    }

    pub fn of(&self, size: &Size, sizes: &Sizes) -> Form {
        let mut stack = Vec::new();
        for term in size.postfix() {
            let form = match term {
                Term::Integer(value) => Some(Form::Constant(*value)),
                Term::Name(name, facet) => match (facet, self.varying.get(name)) {
                    (Facet::Value, Some(&form)) => Some(form),
                    (Facet::Origin, Some(_)) if *name == self.along => Some(Form::Placed),
                    (Facet::Origin, Some(_)) => Some(Form::Meaningless),
                    (Facet::Origin, None) => Some(Form::Constant(0)),
                    _ => sizes.value(name).map(|value| Form::Constant(value.into())),
                },
                Term::Operator(operator) => {
                    let (right, left): (_, Option<Form>) = (stack.pop(), stack.pop());
                    left.zip(right).and_then(|(left, right)| left.combine(*operator, right))
                }
            };
            stack.push(form.unwrap_or(Form::Irregular));
        }
        stack.pop().unwrap_or(Form::Irregular)
    }
}
