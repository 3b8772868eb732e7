//! Callbacks.

use gpureel_recording::{CallbackCall, Result, Role};

use super::{Lowering, State, Use};
use crate::plan::graph::{Action, Resource, Usage};
use crate::plan::work::{CallbackStep, Detail, Part};

impl Lowering<'_> {
    pub(super) fn callback(&mut self, call: &CallbackCall) -> Result<()> {
        let port = self.work.port_indices[&call.port];
        let mut step = CallbackStep { port, buffers: Vec::new(), images: Vec::new() };
        let mut uses = Vec::new();
        let mut declare = |resource, role| {
            let usage = if role == Role::Read { Usage::CallbackRead } else { Usage::CallbackWrite };
            uses.push(Use { resource, part: Part::All, usage });
            resource
        };
        for (range, role) in &call.buffers {
            let place = self.place(range);
            // The caller can only write whole words.
            self.state(place).has_zero_tail &= *role == Role::Read;
            step.buffers.push((*range, declare(place.buffer, *role)));
        }
        for (view, role) in call.images.iter().filter(|(view, _)| !view.is_empty()) {
            step.images.push((*view, declare(self.settled(view)?, *role)));
        }
        let undeclared = match self.undeclared {
            Some(resource) => resource,
            None => self.add_resource(Resource::Undeclared, 0, State::default()),
        };
        self.undeclared = Some(declare(undeclared, Role::Modify));

        let action = Action::Callback(self.work.callbacks.len() as u32);
        self.work.callbacks.push(step);
        self.push(action, Detail::default(), &uses);
        Ok(())
    }
}
