//! The kinds of command that a case can hold.

mod dispatch;
mod grid;
mod operations;
mod transfers;

use std::fmt::Debug;
use std::rc::Rc;

pub use dispatch::Dispatch;
pub use operations::{Map, Sum};
pub use transfers::Download;

use crate::facts::Facts;
use crate::generator::Generator;
use crate::model::Model;
use crate::mutation::Change;
use crate::recorder::Recorder;

pub trait Command: Debug {
    /// States its ranges, what makes it legal, and anything else that a plan may depend on.
    fn describe(&self, facts: &mut Facts<'_>);
    fn record(&self, recorder: &mut Recorder<'_>);
    fn model(&self, model: &mut Model<'_>);
    /// The same command with other numbers. It need not be legal.
    fn changed(&self, change: &mut Change<'_>) -> Rc<dyn Command>;
}

/// Proposes a command. One that is not legal is dropped.
type Propose = fn(&mut Generator<'_>) -> Rc<dyn Command>;

/// Each kind, after its weight.
pub const KINDS: &[(usize, Propose)] = &[
    (10, dispatch::Dispatch::propose),
    (3, transfers::Write::propose),
    (2, transfers::Clear::propose),
    (4, transfers::Copy::propose),
    (2, transfers::Download::propose),
];

/// The kinds that only some cases hold, because each new way of fusing them compiles a pipeline.
pub const OPERATIONS: &[(usize, Propose)] =
    &[(4, Map::propose), (1, Sum::propose), (1, operations::Scan::propose)];
