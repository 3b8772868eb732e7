//! Commands with the order that they need, given to the driver once and launched many times.

use cudarc::driver::sys;
use gpureel_recording::Result;
use smallvec::SmallVec;

use super::{Arguments, Attempt, Blas, Command, Context, Function, Handle, Stream};

/// A graph whose nodes are still being added. They are numbered from zero.
#[derive(Debug)]
pub struct GraphBuilder {
    context: &'static Context,
    handle: Handle<sys::CUgraph_st>,
    nodes: Vec<Handle<sys::CUgraphNode_st>>,
}

impl GraphBuilder {
    /// With no nodes.
    pub fn new(context: &'static Context) -> Result<Self> {
        let mut handle = Handle::NULL;
        // SAFETY: the pointer is to a local.
        context.attempt(Attempt::Graph, "make a graph", || unsafe {
            sys::cuGraphCreate(&mut handle.0, 0)
        })?;
        Ok(Self { context, handle, nodes: Vec::new() })
    }

    /// What `enqueue` gives to a stream, as a graph. Nothing runs.
    fn capture(
        context: &'static Context,
        enqueue: impl FnOnce(&Stream) -> Result<()>,
    ) -> Result<Self> {
        let (stream, mut handle) = (Stream::new(context)?, Handle::NULL);
        // Other modes would forbid allocating while it lasts, which cuBLAS may have to.
        let mode = sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
        // SAFETY: the stream is alive, and nothing else knows of it.
        let begin = || unsafe { sys::cuStreamBeginCapture_v2(stream.handle.0, mode) };
        context.call("capture", begin)?;
        let enqueued = enqueue(&stream);
        // SAFETY: as above, and the pointer is to a local.
        let end = || unsafe { sys::cuStreamEndCapture(stream.handle.0, &mut handle.0) };
        let captured =
            context.call("capture", end).map(|()| Self { context, handle, nodes: Vec::new() });
        enqueued.and(captured)
    }

    /// Adds a kernel or a product as a node that waits for the nodes `after`.
    ///
    /// # Safety
    ///
    /// A kernel's arguments are those of its parameters, and all that the command reaches is allocated.
    pub unsafe fn add(
        &mut self,
        command: &Command<'_>,
        after: &[u32],
        blas: &mut Blas,
    ) -> Result<()> {
        let after: SmallVec<[_; 8]> =
            after.iter().map(|&node| self.nodes[node as usize].0).collect();
        let (context, graph, mut node) = (self.context, self.handle.0, Handle::NULL);
        let (after, count) = (after.as_ptr(), after.len());
        match *command {
            Command::Launch { function, grid, ref arguments } => {
                // SAFETY: the nodes are this graph's, and the caller vouches for the arguments.
                let add = |launch: &_| unsafe {
                    sys::cuGraphAddKernelNode_v2(&mut node.0, graph, after, count, launch)
                };
                context.attempt(Attempt::Graph, "add a kernel to a graph", || {
                    arguments.describe(function, grid, add)
                })?;
            }
            Command::Transfer { .. } => unreachable!("transfers go to a stream"),
            Command::Multiply(ref product) => {
                // SAFETY: nothing runs while it is captured.
                let child =
                    Self::capture(context, |stream| unsafe { blas.multiply(stream, product) })?;
                // SAFETY: the nodes are this graph's, and the driver copies the child.
                context.attempt(Attempt::Graph, "add a product to a graph", || unsafe {
                    sys::cuGraphAddChildGraphNode(&mut node.0, graph, after, count, child.handle.0)
                })?;
            }
        }
        self.nodes.push(node);
        Ok(())
    }

    /// Makes it ready to launch.
    pub fn finish(self) -> Result<Graph> {
        let mut handle = Handle::NULL;
        // SAFETY: the graph is alive, and the pointer is to a local.
        let instantiate =
            || unsafe { sys::cuGraphInstantiateWithFlags(&mut handle.0, self.handle.0, 0) };
        self.context.attempt(Attempt::Graph, "instantiate a graph", instantiate)?;
        Ok(Graph { handle, source: self })
    }
}

impl Drop for GraphBuilder {
    fn drop(&mut self) {
        // SAFETY: it is this value's own.
        self.context.within(|| unsafe { sys::cuGraphDestroy(self.handle.0) });
    }
}

/// A graph that can be launched.
#[derive(Debug)]
pub struct Graph {
    handle: Handle<sys::CUgraphExec_st>,
    /// Its nodes name those of the instance.
    source: GraphBuilder,
}

impl Graph {
    /// Gives a kernel's node other arguments, for later launches only.
    ///
    /// # Safety
    ///
    /// As for [`GraphBuilder::add`].
    pub unsafe fn replace(
        &mut self,
        node: u32,
        function: &Function,
        grid: [u32; 3],
        arguments: &Arguments,
    ) -> Result<()> {
        let (graph, node) = (self.handle.0, self.source.nodes[node as usize].0);
        // SAFETY: the node is this graph's, and the caller vouches for the arguments.
        let set =
            |launch: &_| unsafe { sys::cuGraphExecKernelNodeSetParams_v2(graph, node, launch) };
        self.source
            .context
            .attempt(Attempt::Graph, "update a graph", || arguments.describe(function, grid, set))
    }

    /// Adds all of it to `stream`.
    ///
    /// # Safety
    ///
    /// As for [`Stream::enqueue`], of each of its commands.
    pub unsafe fn launch(&mut self, stream: &Stream) -> Result<()> {
        // SAFETY: the handles are alive, and the caller vouches for the commands.
        let launch = || unsafe { sys::cuGraphLaunch(self.handle.0, stream.handle.0) };
        self.source.context.attempt(Attempt::Enqueue, "launch a graph", launch)
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // SAFETY: it is this value's own, and the driver keeps it until its launches end.
        self.source.context.within(|| unsafe { sys::cuGraphExecDestroy(self.handle.0) });
    }
}
