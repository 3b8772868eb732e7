//! Writes, clears, copies and downloads.

use std::rc::Rc;

use super::Command;
use crate::case::{Data, Range};
use crate::facts::Facts;
use crate::generator::Generator;
use crate::model::{Memory, Model};
use crate::mutation::Change;
use crate::recorder::Recorder;

#[derive(Debug)]
pub struct Write(Range, Data);

impl Write {
    pub fn propose(generator: &mut Generator<'_>) -> Rc<dyn Command> {
        Rc::new(Self(generator.range(), generator.data()))
    }
}

impl Command for Write {
    fn describe(&self, facts: &mut Facts<'_>) {
        facts.written(self.0);
        facts.note(if facts.is_whole(self.0) { "whole write" } else { "partial write" }, true);
    }

    fn record(&self, recorder: &mut Recorder<'_>) {
        let to = recorder.proxy(self.0);
        recorder.recording.write(to, recorder.case.bytes(self.1, self.0.size_bytes));
    }

    fn model(&self, model: &mut Model<'_>) {
        model.write(self.0, &Memory::known(model.case.bytes(self.1, self.0.size_bytes)));
    }

    fn changed(&self, change: &mut Change<'_>) -> Rc<dyn Command> {
        Rc::new(Self(change.range(self.0), self.1))
    }
}

#[derive(Debug)]
pub struct Clear(Range);

impl Clear {
    pub fn propose(generator: &mut Generator<'_>) -> Rc<dyn Command> {
        Rc::new(Self(generator.range()))
    }
}

impl Command for Clear {
    fn describe(&self, facts: &mut Facts<'_>) {
        facts.written(self.0);
        facts.note(if facts.is_whole(self.0) { "whole clear" } else { "partial clear" }, true);
    }

    fn record(&self, recorder: &mut Recorder<'_>) {
        let range = recorder.proxy(self.0);
        recorder.recording.clear(range);
    }

    fn model(&self, model: &mut Model<'_>) {
        model.write(self.0, &Memory::zeros(self.0.size_bytes));
    }

    fn changed(&self, change: &mut Change<'_>) -> Rc<dyn Command> {
        Rc::new(Self(change.range(self.0)))
    }
}

#[derive(Debug)]
pub struct Copy {
    from: Range,
    to: Range,
}

impl Copy {
    pub fn propose(generator: &mut Generator<'_>) -> Rc<dyn Command> {
        let (from, to) = (generator.range(), generator.range());
        let size_bytes = from.size_bytes.min(to.size_bytes);
        let [from, to] = [from, to].map(|range| generator.either_end(range, size_bytes));
        Rc::new(Self { from, to })
    }
}

impl Command for Copy {
    fn describe(&self, facts: &mut Facts<'_>) {
        let Self { from, to } = *self;
        facts.range(from);
        facts.written(to);
        facts.note(if facts.is_whole(to) { "whole copy" } else { "partial copy" }, true);
        facts.note(
            "copy overlapping upwards",
            from.overlaps(to) && from.offset_bytes < to.offset_bytes,
        );
        facts.note(
            "copy overlapping downwards",
            from.overlaps(to) && from.offset_bytes > to.offset_bytes,
        );
    }

    fn record(&self, recorder: &mut Recorder<'_>) {
        let (from, to) = (recorder.proxy(self.from), recorder.proxy(self.to));
        recorder.recording.copy(from, to);
    }

    fn model(&self, model: &mut Model<'_>) {
        model.write(self.to, &model.read(self.from));
    }

    fn changed(&self, change: &mut Change<'_>) -> Rc<dyn Command> {
        let (from, to) = (change.range(self.from), change.range(self.to));
        let Range { size_bytes, .. } =
            if from.size_bytes == self.from.size_bytes { to } else { from };
        Rc::new(Self { from: Range { size_bytes, ..from }, to: Range { size_bytes, ..to } })
    }
}

#[derive(Debug)]
pub struct Download(pub Range);

impl Download {
    pub fn propose(generator: &mut Generator<'_>) -> Rc<dyn Command> {
        Rc::new(Self(generator.range()))
    }
}

impl Command for Download {
    fn describe(&self, facts: &mut Facts<'_>) {
        facts.range(self.0);
        facts.downloaded.push(self.0);
    }

    fn record(&self, recorder: &mut Recorder<'_>) {
        let from = recorder.proxy(self.0);
        recorder.downloads.push((format!("{:?}", self.0), recorder.recording.download(from)));
    }

    fn model(&self, model: &mut Model<'_>) {
        model.downloads.push(model.read(self.0));
    }

    fn changed(&self, change: &mut Change<'_>) -> Rc<dyn Command> {
        Rc::new(Self(change.range(self.0)))
    }
}
