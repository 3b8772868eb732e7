//! A plan in figures and as text.

use std::fmt;

use super::graph::{Action, Buffer, Usage};
use super::schedule::{Step, WaveKind};
use super::{Plan, total};

/// The figures of a plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Summary {
    /// The dispatches that run, those of standard operations included. The engine's own clears and
    /// copies are not counted.
    pub dispatches: u64,
    /// The commands that do not run, because they are empty or reach no result.
    pub culled: u64,
    /// The maps that run inside a later command, and whose results are never stored.
    pub fused: u64,
    /// The waves that hold one of those dispatches.
    pub waves: u64,
    /// The compute passes.
    pub passes: u64,
    /// The transient memory that a run needs, staging aside.
    pub peak_bytes: u64,
    /// What it would need if no memory were reused.
    pub unaliased_bytes: u64,
}

impl Plan {
    /// The figures of the plan.
    pub fn summary(&self) -> Summary {
        let (work, schedule) = (&self.work, &self.schedule);
        let is_recorded_dispatch =
            |node: usize| work.graph.nodes[node].is_dispatch() && !work.details[node].is_helper;
        let counts =
            |step: &Step| matches!(*step, Step::Node(node) if is_recorded_dispatch(node as usize));
        let buffers = work.graph.buffers.iter().zip(&work.buffer_sizes);
        Summary {
            dispatches: (0..work.details.len()).filter(|&node| is_recorded_dispatch(node)).count()
                as u64,
            fused: work.fused,
            culled: work.culled,
            waves: schedule
                .waves
                .iter()
                .filter(|wave| schedule.steps_of(wave).iter().any(counts))
                .count() as u64,
            passes: schedule.waves.iter().filter(|wave| wave.kind == WaveKind::StartsPass).count()
                as u64,
            peak_bytes: self.peak_bytes(),
            unaliased_bytes: total(
                buffers.filter(|(buffer, _)| buffer.is_transient()).map(|(_, &size)| size),
            ),
        }
    }

    /// The most transient memory that is alive during any one wave: the least that any assignment of
    /// memory could need for this order.
    pub fn live_bytes(&self) -> u64 {
        let (graph, schedule) = (&self.work.graph, &self.schedule);
        let mut lives = vec![None; graph.buffers.len()];
        for (time, wave) in schedule.waves.iter().enumerate() {
            for step in schedule.steps_of(wave) {
                let Step::Node(node) = *step else { continue };
                for access in graph.accesses_of(node) {
                    lives[access.buffer as usize].get_or_insert((time, time)).1 = time;
                }
            }
        }
        let mut changes = vec![0i128; schedule.waves.len() + 1];
        for ((life, buffer), &size) in lives.iter().zip(&graph.buffers).zip(&self.work.buffer_sizes)
        {
            if let Some((first, last)) = life.filter(|_| buffer.is_transient()) {
                changes[first] += i128::from(size);
                changes[last + 1] -= i128::from(size);
            }
        }
        let live = changes.iter().scan(0, |live, change| {
            *live += change;
            Some(*live)
        });
        u64::try_from(live.max().unwrap_or(0)).unwrap_or(u64::MAX)
    }

    fn write_buffer(&self, f: &mut fmt::Formatter<'_>, buffer: u32) -> fmt::Result {
        match named(&self.work.buffer_names, buffer) {
            Some(name) => write!(f, "`{name}`")?,
            None => write!(f, "b{buffer}")?,
        }
        match self.work.graph.buffers[buffer as usize] {
            Buffer::External(_) => f.write_str("@port"),
            _ => write!(f, "@{}", self.schedule.slots.of_buffer[buffer as usize]),
        }
    }

    fn write_node(&self, f: &mut fmt::Formatter<'_>, index: u32) -> fmt::Result {
        let work = &self.work;
        let (node, detail) = (&work.graph.nodes[index as usize], &work.details[index as usize]);
        write!(f, "#{} ", detail.command)?;
        if let Some(label) = named(&work.command_labels, detail.command) {
            write!(f, "({label}) ")?;
        }
        match node.action {
            Action::Upload(_) => f.write_str("upload")?,
            Action::Download(_) => f.write_str("download")?,
            Action::Clear => f.write_str("clear")?,
            Action::Copy => f.write_str("copy")?,
            Action::Dispatch(kernel) => {
                write!(f, "dispatch `{}`", work.kernels[kernel as usize].name())?;
                let [x, y, z] = detail.workgroups;
                if x > 0 {
                    write!(f, " {x}x{y}x{z}")?;
                }
            }
        }
        for (position, index) in node.access_indices().enumerate() {
            let (access, span) = (work.graph.accesses[index], work.spans[index]);
            let role = match access.usage {
                Usage::CopyFrom => "from",
                Usage::CopyTo => "to",
                Usage::Uniform | Usage::Read => "reads",
                Usage::ReadWrite => "writes",
                Usage::Indirect => "grid from",
            };
            write!(f, "{} {role} ", if position == 0 { ":" } else { "," })?;
            self.write_buffer(f, access.buffer)?;
            if span.size_bytes != work.buffer_sizes[access.buffer as usize] {
                write!(f, " bytes {}..{}", span.offset_bytes, span.offset_bytes + span.size_bytes)?;
            }
        }
        Ok(())
    }
}

fn named(names: &[(u32, Box<str>)], index: u32) -> Option<&str> {
    let position = names.binary_search_by_key(&index, |(index, _)| *index).ok()?;
    Some(&names[position].1)
}

/// `#3` is the index of a command, and `x@2` is buffer `x` in slot 2.
impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Summary { dispatches, culled, fused, waves, passes, peak_bytes, unaliased_bytes } =
            self.summary();
        writeln!(
            f,
            "dispatches: {dispatches}, waves: {waves}, passes: {passes}, culled: {culled}, fused: {fused}"
        )?;
        writeln!(f, "memory: {peak_bytes} bytes, or {unaliased_bytes} without reuse")?;
        for (slot, size) in self.slot_sizes.iter().enumerate() {
            writeln!(f, "  slot {slot}: {size} bytes")?;
        }
        let mut previous = None;
        for wave in &self.schedule.waves {
            match wave.kind {
                WaveKind::Transfers if previous == Some(WaveKind::Transfers) => {}
                WaveKind::Transfers => writeln!(f, "transfers")?,
                WaveKind::StartsPass => writeln!(f, "pass")?,
                WaveKind::ContinuesPass => {}
            }
            previous = Some(wave.kind);
            for (position, step) in self.schedule.steps_of(wave).iter().enumerate() {
                // A dash begins each wave.
                f.write_str(if position == 0 { "  - " } else { "    " })?;
                match *step {
                    Step::Node(node) => self.write_node(f, node)?,
                    Step::Zero(buffer) => {
                        f.write_str("zero ")?;
                        self.write_buffer(f, buffer)?;
                    }
                }
                writeln!(f)?;
            }
        }
        Ok(())
    }
}
