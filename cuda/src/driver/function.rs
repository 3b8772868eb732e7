//! A kernel that is loaded on a card.

use std::ffi::{CStr, c_int, c_void};

use cudarc::driver::sys::{self, CUfunction_attribute, CUjit_option, CUresult};
use gpureel_recording::{ErrorKind, Result};

use super::{Attempt, Context, Handle};

/// An entry point, with the shape of its blocks.
#[derive(Debug)]
pub struct Function {
    context: &'static Context,
    module: Handle<sys::CUmod_st>,
    pub(super) handle: Handle<sys::CUfunc_st>,
    pub(super) block: [u32; 3],
    pub(super) shared_bytes: u32,
}

impl Function {
    /// Loads `entry` of a cubin or of PTX. `shared_bytes` is its dynamic shared memory.
    ///
    /// # Safety
    ///
    /// `image` is a whole cubin, or text that ends in a zero byte.
    pub unsafe fn load(
        context: &'static Context,
        shader: &str,
        image: &[u8],
        entry: &CStr,
        block: [u32; 3],
        shared_bytes: u32,
    ) -> Result<Self> {
        // SAFETY: the caller vouches for the image.
        let module = unsafe { load_module(context, shader, image) }?;
        let mut function = Self { context, module, handle: Handle::NULL, block, shared_bytes };
        // SAFETY: the module is alive, and the pointer is to a field.
        let find = || unsafe {
            sys::cuModuleGetFunction(&mut function.handle.0, function.module.0, entry.as_ptr())
        };
        context.call(&format!("find the entry point of `{shader}`"), find)?;
        if shared_bytes > 0 {
            let limit = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            // SAFETY: the function is alive.
            let allow = || unsafe {
                sys::cuFuncSetAttribute(function.handle.0, limit, shared_bytes as c_int)
            };
            context
                .call(&format!("give `{shader}` {shared_bytes} bytes of shared memory"), allow)?;
        }
        Ok(function)
    }

    /// Refuses a block that has more threads than the card has registers for.
    pub fn check_block(&self, shader: &str) -> Result<()> {
        let (mut most, limit) = (0, CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
        // SAFETY: the function is alive, and the pointer is to a local.
        let ask = || unsafe { sys::cuFuncGetAttribute(&mut most, limit, self.handle.0) };
        self.context.call("size a block", ask)?;
        let (needed, allowed) = (self.block.map(u64::from).iter().product(), most as u64);
        if needed <= allowed {
            return Ok(());
        }
        let what = format!("shader `{shader}`, with the registers that it uses,");
        Err(ErrorKind::LimitExceeded { what, limit: "max_threads_per_block", needed, allowed }
            .into())
    }

    /// How many of its blocks the card runs at once.
    pub fn resident_blocks(&self) -> Result<u32> {
        let (mut count, threads) = (0, self.block.iter().product::<u32>());
        // SAFETY: the function is alive, and the pointer is to a local.
        self.context.call("size a grid", || unsafe {
            sys::cuOccupancyMaxActiveBlocksPerMultiprocessor(
                &mut count,
                self.handle.0,
                threads as c_int,
                self.shared_bytes as usize,
            )
        })?;
        Ok(count.max(1) as u32 * self.context.card.multiprocessors)
    }
}

/// # Safety
///
/// As for [`Function::load`].
unsafe fn load_module(
    context: &Context,
    shader: &str,
    image: &[u8],
) -> Result<Handle<sys::CUmod_st>> {
    let (mut module, mut log) = (Handle::NULL, [0u8; 4096]);
    let mut options =
        [CUjit_option::CU_JIT_ERROR_LOG_BUFFER, CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
    let mut values: [*mut c_void; 2] =
        [log.as_mut_ptr().cast(), std::ptr::without_provenance_mut(log.len() - 1)];
    // SAFETY: the options describe `log`, and the caller vouches for the image.
    let load = || unsafe {
        let (image, options) = (image.as_ptr().cast(), options.as_mut_ptr());
        sys::cuModuleLoadDataEx(&mut module.0, image, 2, options, values.as_mut_ptr())
    };
    match context.within(|| Attempt::Module.make(load)) {
        CUresult::CUDA_SUCCESS => Ok(module),
        CUresult::CUDA_ERROR_INVALID_PTX => {
            let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
            let message = format!("the driver refused its PTX: {}", log.trim());
            Err(ErrorKind::InvalidShader { shader: shader.to_owned(), message }.into())
        }
        error => {
            let (major, minor) = context.card.driver_version;
            let purpose = format!("load `{shader}` with a driver for version {major}.{minor}");
            Err(context.error(&purpose, error))
        }
    }
}

impl Drop for Function {
    fn drop(&mut self) {
        // SAFETY: it is this value's own. Whoever launched it kept it until that ended.
        self.context.within(|| unsafe { sys::cuModuleUnload(self.module.0) });
    }
}
