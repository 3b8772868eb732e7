//! A loaded function for each kernel: translated, compiled by NVRTC or found on disk, and kept.
//! A user's PTX goes straight to the driver.

use std::ffi::CString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gpureel_cuda::driver::{Context, Function, WordMover};
use gpureel_cuda::{Compiler, ENTRY, Launch, translate};
use gpureel_recording::{Kernel, Ptx, ShaderId};

use super::injection;
use crate::backend::injection::Injector;
use crate::backend::recovery::without_panic;
use crate::backend::registry::Registry;
use crate::plan::graph::{Action, Graph, Usage};
use crate::plan::work::Work;
use crate::{ErrorKind, Result, Statistics};

pub(super) struct Pipeline {
    pub(super) function: Function,
    /// The grid of an indirect launch, whose blocks share out the workgroups.
    pub(super) resident_blocks: u32,
}

/// All the code that a piece of work runs.
pub(super) struct Functions {
    pub(super) words: Arc<WordMover>,
    pipelines: Vec<Arc<Pipeline>>,
    /// Into `pipelines`, for each kernel and each way to launch it.
    indices: Vec<[u32; 2]>,
}

impl Functions {
    #[inline]
    pub(super) fn of(&self, kernel: u32, launch: Launch) -> &Pipeline {
        &self.pipelines[self.indices[kernel as usize][launch as usize] as usize]
    }
}

#[inline]
pub(super) fn launch_of(graph: &Graph, node: u32) -> Launch {
    match graph.accesses_of(node).last() {
        Some(access) if access.usage == Usage::Indirect => Launch::Indirect,
        _ => Launch::Direct,
    }
}

pub(super) struct Pipelines {
    context: &'static Context,
    compiler: Compiler,
    words: Arc<WordMover>,
    registry: Registry<(ShaderId, Launch), Pipeline>,
    injector: Injector,
}

/// Where compiled kernels go unless the caller chooses a folder.
fn default_cache_folder() -> Option<PathBuf> {
    let folder = |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let caches = (folder("XDG_CACHE_HOME").or_else(|| folder("LOCALAPPDATA")))
        .or_else(|| Some(folder("HOME")?.join(".cache")))?;
    Some(caches.join("gpureel"))
}

impl Pipelines {
    pub(super) fn new(
        context: &'static Context,
        cache_folder: Option<&Path>,
        injector: Injector,
    ) -> Result<Self> {
        let folder = cache_folder.map(Path::to_owned).or_else(default_cache_folder);
        let compiler = Compiler::open(folder.map(|folder| folder.join("cuda")))
            .map_err(|message| ErrorKind::NoDevice { message })?;
        let words = Arc::new(WordMover::new(context, &compiler)?);
        Ok(Self { context, compiler, words, registry: Registry::new(), injector })
    }

    pub(super) fn get(&self, work: &Work) -> Result<Arc<Functions>> {
        const UNUSED: u32 = u32::MAX;
        let (mut wanted, mut indices) = (Vec::new(), vec![[UNUSED; 2]; work.kernels.len()]);
        for (number, node) in (0..).zip(&work.graph.nodes) {
            let Action::Dispatch(kernel) = node.action else { continue };
            let launch = launch_of(&work.graph, number);
            let index = &mut indices[kernel as usize][launch as usize];
            if *index == UNUSED {
                *index = wanted.len() as u32;
                wanted.push((&work.kernels[kernel as usize], launch));
            }
        }
        let pipelines = self.find(&wanted)?;
        Ok(Arc::new(Functions { words: self.words.clone(), pipelines, indices }))
    }

    pub(super) fn warm_up(&self, kernels: &[Kernel]) -> Result<()> {
        self.find(&Vec::from_iter(kernels.iter().map(|kernel| (kernel, Launch::Direct)))).map(drop)
    }

    fn find(&self, wanted: &[(&Kernel, Launch)]) -> Result<Vec<Arc<Pipeline>>> {
        let build = |&(kernel, launch): &(&Kernel, Launch)| {
            let build = || without_panic("compiling for CUDA", || self.build(kernel, launch));
            injection::under(&self.injector, build)
        };
        self.registry.get(wanted, |(kernel, launch)| (kernel.id(), *launch), build)
    }

    #[allow(unsafe_code, reason = "the driver trusts the image that it loads")]
    fn build(&self, kernel: &Kernel, launch: Launch) -> Result<Pipeline> {
        let (name, block) = (kernel.name(), kernel.workgroup_size());
        tracing::debug!(shader = name, "compiling a shader");
        if let Some(ptx) = kernel.ptx() {
            return self.load_ptx(kernel, ptx);
        }
        let source = translate(kernel, launch)?;
        let image = self.compiler.compile(name, &source, self.context.card.compute_capability);
        let image = image.map_err(|message| ErrorKind::Rejected { message })?;
        // SAFETY: the image is the compiler's.
        let function = unsafe { Function::load(self.context, name, &image, ENTRY, block, 0) }?;
        Ok(Pipeline { resident_blocks: function.resident_blocks()?, function })
    }

    #[allow(unsafe_code, reason = "the driver trusts the image that it loads")]
    fn load_ptx(&self, kernel: &Kernel, ptx: &Ptx) -> Result<Pipeline> {
        let (name, block) = (kernel.name(), kernel.workgroup_size());
        let terminated = |text: &str| CString::new(text).unwrap_or_default();
        let (text, entry) = (terminated(ptx.trusted_text(name)?), terminated(ptx.entry()));
        let (image, shared_bytes) = (text.as_bytes_with_nul(), ptx.shared_bytes());
        // SAFETY: the image is text that ends in a zero byte.
        let function =
            unsafe { Function::load(self.context, name, image, &entry, block, shared_bytes) }?;
        function.check_block(name)?;
        Ok(Pipeline { resident_blocks: function.resident_blocks()?, function })
    }

    pub(super) fn report(&self, statistics: &mut Statistics) {
        self.registry.report(statistics);
    }
}
