//! From a job and its arguments to a recording.

use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;

use super::buffers::Place;
use super::bundle::read_ahead;
use super::commands::{Step, Upload};
use super::data::{Intake, Loaded, Source};
use super::limits::{self, Tally};
use super::part::Part;
use super::settle::{Filling, Sizes};
use super::split::Piece;
use super::view::View;
use super::{Job, JobArguments, JobInstance, JobOutput, JobPort, invalid, or_at};
use crate::{
    BufRange, ErrorKind, ImageArea, ImageProxy, Kind, Location, Recording, Result, Shader, suggest,
};

/// What commands record into, once every size is settled.
pub(super) struct Recorder<'a> {
    pub sizes: Sizes<'a>,
    pub outputs: Vec<JobOutput>,
    pub ports: Vec<JobPort>,
    pub is_plan_only: bool,
    /// Whether the command being recorded is an upload whose data each run supplies.
    pub is_port: bool,
    /// Set while a chunk is recorded.
    pub piece: Option<Piece>,
    /// The data of the command being recorded, if it is an upload that has any.
    pub data: Option<Loaded>,
    pub fill_bytes: Tally,
    /// The outputs keep it, to load what they expect.
    pub intake: Arc<Mutex<Intake>>,
    allows_ptx: bool,
    /// What stands for each PTX shader of the job, by its name.
    trusted: HashMap<String, Shader>,
    job: &'a Job,
    pub buffers: Vec<Resolved>,
    images: Vec<ImageProxy>,
    pub recording: Recording,
    warnings: Vec<String>,
}

/// A [`Place`] with its sizes filled in.
#[derive(Clone)]
pub(super) struct Resolved {
    pub range: BufRange,
    /// The buffer's own, or one dimension for a range.
    pub shape: Vec<u64>,
}

/// What the arguments and the file give each step.
#[derive(Clone, Debug)]
pub(super) struct Uploads {
    /// In the type of its buffer or image.
    pub data: Vec<Option<Loaded>>,
    /// Whether its data is only a shape.
    pub is_port: Vec<bool>,
}

pub(super) fn record(job: &Job, arguments: &JobArguments) -> Result<JobInstance> {
    let mut intake = Intake::default();
    let (uploads, sizes) = settle(job, arguments, &mut intake)?;
    let mut recorder = Recorder::new(job, sizes, arguments.allows_ptx);
    recorder.is_plan_only = arguments.is_plan_only;
    recorder.intake = Arc::new(intake.into());
    recorder.warnings = uploads.warnings();
    recorder.declare_buffers(&uploads)?;
    recorder.declare_images()?;
    let mut origins = Vec::new();
    for ((step, data), is_port) in job.steps.iter().zip(uploads.data).zip(uploads.is_port) {
        (recorder.data, recorder.is_port) = (data, is_port);
        step.record(&mut recorder)?;
        recorder.check().map_err(|error| match error.command() {
            Some(_) => step.blame(error),
            None => error,
        })?;
        origins.resize(recorder.recording.commands().len(), step.origin.index);
    }
    Ok(JobInstance { origins, ..recorder.into_instance() })
}

/// Reads the data, and gives the sizes their values.
pub(super) fn settle<'a>(
    job: &'a Job,
    arguments: &JobArguments,
    intake: &mut Intake,
) -> Result<(Uploads, Sizes<'a>)> {
    let in_file = |error| or_at(error, &job.file);
    let uploads = load_uploads(job, arguments, intake).map_err(in_file)?;
    let sizes = Sizes::settle(job, &arguments.sizes, &fillings(job, &uploads.data));
    Ok((uploads, sizes.map_err(in_file)?))
}

impl Uploads {
    pub fn warnings(&self) -> Vec<String> {
        self.data.iter().flatten().flat_map(|loaded| loaded.warnings.clone()).collect()
    }
}

fn load_uploads(job: &Job, arguments: &JobArguments, intake: &mut Intake) -> Result<Uploads> {
    #[derive(Clone, Copy)]
    enum Given<'a> {
        Data(&'a Source),
        Shape(&'a [u64]),
    }
    let mut inputs = vec![None; job.steps.len()];
    let shapes = arguments.shapes.iter().map(|(name, shape)| (name, Given::Shape(shape)));
    let sources = arguments.inputs.iter().map(|(name, source)| (name, Given::Data(source)));
    for (name, given) in sources.chain(shapes) {
        if inputs[upload_named(job, name)?.0].replace(given).is_some() {
            return Err(invalid(format!("the input `{name}` is given twice")));
        }
    }
    let is_port = inputs.iter().map(|given| matches!(given, Some(Given::Shape(_)))).collect();
    let unreplaced = job.steps.iter().zip(&inputs).filter(|(_, input)| input.is_none());
    let _ahead = read_ahead(unreplaced.filter_map(|(step, _)| step.upload()?.file()));
    let load = |(step, input): (&Step, _)| {
        let Some(upload) = step.upload() else { return Ok(None) };
        let loaded = match input {
            Some(Given::Shape(shape)) => upload.hollow(shape).map(Some),
            Some(Given::Data(source)) => upload.load(Some(source), arguments.is_plan_only, intake),
            None => upload.load(None, arguments.is_plan_only, intake),
        };
        loaded.map_err(|error| step.blame(error))
    };
    Ok(Uploads { data: job.steps.iter().zip(inputs).map(load).collect::<Result<_>>()?, is_port })
}

pub(super) fn upload_named<'a>(job: &'a Job, name: &str) -> Result<(usize, &'a Upload)> {
    let uploads = || job.steps.iter().filter_map(|step| Some((step.origin.index, step.upload()?)));
    let mut fitting = uploads().filter(|(_, upload)| upload.name == name);
    match (fitting.next(), fitting.next()) {
        (Some(only), None) => Ok(only),
        (Some((first, _)), Some((second, _))) => Err(invalid(format!(
            "the input `{name}` fits several uploads, commands {first} and {second}; \
             give each its own `name`"
        ))),
        (None, _) => {
            let hint = suggest::hint(name, uploads().map(|(_, upload)| upload.name.as_str()));
            Err(invalid(format!("no upload is named `{name}`; {hint}")))
        }
    }
}

fn fillings<'a>(job: &'a Job, data: &'a [Option<Loaded>]) -> Vec<Filling<'a>> {
    let filling = |(step, data): (&'a Step, &'a Option<Loaded>)| {
        let to = &step.upload()?.to;
        let declared = match to {
            Part::Buffer(place) => {
                place.is_whole().then(|| job.buffers[place.buffer].shape.clone())
            }
            Part::Image(view) => view.declared_shape(&job.images[view.image]),
        }?;
        let Loaded { array, origin, .. } = data.as_ref()?;
        Some(Filling { step, name: to.text(), declared, shape: array.shape(), origin })
    };
    job.steps.iter().zip(data).filter_map(filling).collect()
}

fn kind(is_scratch: bool) -> Kind {
    if is_scratch { Kind::Scratch } else { Kind::Zeroed }
}

impl<'a> Recorder<'a> {
    /// It has declared nothing yet.
    pub fn new(job: &'a Job, sizes: Sizes<'a>, allows_ptx: bool) -> Self {
        Self {
            sizes,
            outputs: Vec::new(),
            ports: Vec::new(),
            is_plan_only: false,
            is_port: false,
            piece: None,
            allows_ptx,
            trusted: HashMap::default(),
            data: None,
            intake: Arc::default(),
            fill_bytes: Tally::new(limits::FILL_BYTES),
            job,
            buffers: Vec::new(),
            images: Vec::new(),
            recording: Recording::new(),
            warnings: Vec::new(),
        }
    }

    pub fn into_instance(self) -> JobInstance {
        let Self { recording, outputs, ports, warnings, .. } = self;
        JobInstance { recording, outputs, ports, warnings, origins: Vec::new() }
    }

    fn declare_buffers(&mut self, uploads: &Uploads) -> Result<()> {
        let mut kinds: Vec<Kind> =
            self.job.buffers.iter().map(|buffer| kind(buffer.is_scratch)).collect();
        for (index, step) in self.job.steps.iter().enumerate() {
            if let Some(buffer) = step.upload().and_then(|upload| upload.possible_port())
                && (uploads.is_port[index] || self.is_plan_only && uploads.data[index].is_none())
            {
                kinds[buffer] = Kind::Input;
            }
        }
        for (buffer, kind) in self.job.buffers.iter().zip(kinds) {
            let shape = buffer.shape.iter().map(|size| self.sizes.evaluate(size, &buffer.name));
            let shape = shape.collect::<Result<Vec<u64>>>()?;
            let name = if self.is_plan_only { &buffer.label } else { buffer.name_as(kind) };
            let recording = self.recording_at(&buffer.location, Some(name));
            let range = recording.declare(kind, buffer.scalar.into(), shape.as_slice());
            self.buffers.push(Resolved { range, shape });
        }
        self.check()
    }

    fn declare_images(&mut self) -> Result<()> {
        for image in &self.job.images {
            let desc = image.desc(&self.sizes)?;
            let recording = self.recording_at(&image.location, Some(&image.label));
            let whole = recording.declare_image(kind(image.is_scratch), desc);
            self.images.push(ImageProxy(whole));
        }
        self.check()
    }

    /// What a dispatch of `shader` records. Only here does a file's PTX come to be trusted.
    pub fn admit(&mut self, shader: &Shader) -> Result<Shader> {
        let name = shader.name();
        match shader.kernel().ptx() {
            Some(ptx) if self.allows_ptx => {
                Ok(self.trusted.entry(name.to_owned()).or_insert_with(|| ptx.trusted(name)).clone())
            }
            Some(_) if !self.is_plan_only => {
                Err(ErrorKind::PtxNotAllowed { shader: name.to_owned() }.into())
            }
            _ => Ok(shader.clone()),
        }
    }

    pub fn warn(&mut self, message: String) {
        tracing::warn!("{message}");
        self.warnings.push(message);
    }

    /// Stops at the recording's first mistake, since later ones may only follow from it.
    pub fn check(&self) -> Result<()> {
        self.recording.contents().mistake.clone().map_or(Ok(()), Err)
    }

    /// The recording, ready for one declaration or command.
    pub fn recording_at(&mut self, location: &Location, label: Option<&str>) -> &mut Recording {
        if let Some(label) = label {
            self.recording.label(label);
        }
        self.recording.at(location.clone())
    }

    pub fn range(&self, place: &Place) -> Result<BufRange> {
        Ok(self.resolve(place)?.range)
    }

    pub fn resolve(&self, place: &Place) -> Result<Resolved> {
        if let Some(other) = self.piece.as_ref().and_then(|piece| piece.stand_ins.get(&place.text))
        {
            return Ok(other.clone());
        }
        let whole = &self.buffers[place.buffer];
        if place.is_whole() {
            return Ok(whole.clone());
        }
        let whole = BufRange { element: place.counted.into(), ..whole.range };
        let len = whole.len();
        let evaluate = |size| self.sizes.evaluate(size, &place.text);
        let start = place.start.as_ref().map_or(Ok(0), evaluate)?;
        let end = place.end.as_ref().map_or(Ok(len), evaluate)?;
        // An open end is the buffer's, so that bytes left over by a cast are refused below.
        let range = match whole.slice(start, end) {
            range if place.end.is_some() || range.fault.is_some() => range,
            range => BufRange { size_bytes: whole.size_bytes - range.offset_bytes, ..range },
        };
        // Left to the planner, this would first show as data of the wrong length.
        if range.fault.is_some() {
            let buffer = format!("`{}`", self.job.buffers[place.buffer].name);
            return Err(ErrorKind::RangeOutOfBounds { buffer, start, end, len }.into());
        }
        let (scalar, stride) = (place.scalar, u64::from(place.scalar.size_bytes()));
        let BufRange { offset_bytes, size_bytes, .. } = range;
        if !offset_bytes.is_multiple_of(stride) || !size_bytes.is_multiple_of(stride) {
            return Err(invalid(format!(
                "`{}` has {size_bytes} bytes from byte {offset_bytes}, but for {scalar} both must \
                 be multiples of {stride}",
                place.text
            )));
        }
        let range = BufRange { element: scalar.into(), ..range };
        Ok(Resolved { range, shape: vec![range.len()] })
    }

    pub fn area(&self, view: &View) -> Result<ImageArea> {
        view.resolve(self.images[view.image], &self.sizes)
    }

    /// Where the sizes of `part` came from, as a clause to end a message.
    pub fn describe_sizes(&self, part: &Part) -> String {
        match part {
            Part::Buffer(place) if place.is_whole() => {
                self.sizes.describe_values(&self.job.buffers[place.buffer].shape)
            }
            Part::Buffer(place) => self.sizes.describe_values(place.start.iter().chain(&place.end)),
            Part::Image(view) => {
                let image = &self.job.images[view.image];
                self.sizes.describe_values(image.size.iter().chain(&image.layers))
            }
        }
    }
}
