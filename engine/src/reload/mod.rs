//! Hot reload: shaders that follow their files.

mod folders;
mod service;

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use gpureel_recording::{Reading, Trace};
use parking_lot::Mutex;

use crate::{Engine, Error, ErrorKind, Result, ShaderBuilder};
use service::{Basis, Subscription};

/// A shader, or something made from one, that follows its files. From [`Engine::watch`].
///
/// Dropping it stops the watching, and waits for a rebuild that is under way.
pub struct Watched<T> {
    versions: Arc<Mutex<Versions<T>>>,
    _subscription: Subscription,
}

/// Values are cloned and dropped outside the lock, and told apart by address.
struct Versions<T> {
    newest: Arc<T>,
    /// The first, or the last that an `attempt` succeeded with.
    proven: Arc<T>,
    error: Option<Error>,
}

impl Engine {
    /// Calls `build` on `source` now, and again on another thread whenever the shader's file or one
    /// that it imports changes.
    ///
    /// The shaders that `build` makes from its argument are checked against this engine's device
    /// and [warmed up](Self::warm_up). If that or `build` fails, the first call returns the error,
    /// and a later one keeps the last good value and leaves the error for
    /// [`take_error`](Watched::take_error).
    ///
    /// ```no_run
    /// use gpureel::{Engine, Grid, Recording, Shader, ShaderBuilder};
    ///
    /// let engine = Engine::new()?;
    /// let blur = engine.watch(Shader::wgsl_file("blur", "blur.wgsl"), ShaderBuilder::build)?;
    /// loop {
    ///     if let Some(error) = blur.take_error() {
    ///         eprintln!("{error}");
    ///     }
    ///     let mut rec = Recording::new();
    ///     rec.dispatch(&blur.current(), Grid::threads(1), ());
    ///     engine.run_recording(&rec)?;
    /// }
    /// # Ok::<(), gpureel::Error>(())
    /// ```
    pub fn watch<T, F>(&self, source: ShaderBuilder, mut build: F) -> Result<Watched<T>>
    where
        T: Send + Sync + 'static,
        F: FnMut(ShaderBuilder) -> Result<T> + Send + 'static,
    {
        let (engine, source) = (self.clone(), source.anchored());
        let (first, readings) = engine.build_traced(&source, &mut build);
        let first = Arc::new(first?);
        let versions = Versions { newest: first.clone(), proven: first, error: None };
        let versions = Arc::new(Mutex::new(versions));
        let shared = versions.clone();
        let rebuild = move || {
            // One thread rebuilds every watched shader, so it must outlive a panic in this one.
            let mut build = |builder| {
                catch_unwind(AssertUnwindSafe(|| build(builder))).unwrap_or_else(|_| {
                    let (shader, message) = (source.name().to_owned(), PANICKED.to_owned());
                    Err(ErrorKind::InvalidShader { shader, message }.into())
                })
            };
            let (built, readings) = engine.build_traced(&source, &mut build);
            // A file that has changed again was caught half written, and is about to be read anew.
            let is_settled = readings.iter().all(Reading::is_current);
            if is_settled {
                publish(&shared, source.name(), built);
            }
            Basis { readings, is_settled }
        };
        Ok(Watched { versions, _subscription: Subscription::new(readings, Box::new(rebuild))? })
    }

    fn build_traced<T>(
        &self,
        source: &ShaderBuilder,
        build: &mut impl FnMut(ShaderBuilder) -> Result<T>,
    ) -> (Result<T>, Vec<Reading>) {
        let trace = Arc::<Mutex<Trace>>::default();
        let built = build(source.clone().traced(trace.clone()));
        let trace = std::mem::take(&mut *trace.lock());
        let checked = built.and_then(|value| {
            trace.draw_shaders.iter().try_for_each(|shader| self.register_draw(shader))?;
            self.warm_up(&trace.shaders)?;
            Ok(value)
        });
        (checked, trace.readings)
    }
}

const PANICKED: &str = "the function that builds it panicked";

fn publish<T>(versions: &Mutex<Versions<T>>, shader: &str, built: Result<T>) {
    match built {
        Ok(value) => {
            tracing::info!(shader, "reloaded a shader");
            let mut versions = versions.lock();
            versions.error = None;
            let _older = std::mem::replace(&mut versions.newest, Arc::new(value));
            drop(versions);
        }
        Err(error) => {
            tracing::warn!(shader, %error, "keeping the last good shader");
            versions.lock().error = Some(error);
        }
    }
}

impl<T> Watched<T> {
    /// The newest value that built. It never waits for a rebuild.
    pub fn current(&self) -> Arc<T> {
        self.versions.lock().newest.clone()
    }

    /// Why the latest edit was refused, once. A good edit clears an error that was not taken.
    pub fn take_error(&self) -> Option<Error> {
        self.versions.lock().error.take()
    }

    /// Calls `frame` with the current value. If that is new and `frame` fails, calls it again with
    /// the last value that it succeeded with.
    ///
    /// If the second call succeeds, the edit was at fault: it is dropped, and its error is left for
    /// [`take_error`](Self::take_error). If both fail, the edit is kept and the first error is
    /// returned. So `frame` should record and run, and be harmless to repeat after an error.
    pub fn attempt<R>(&self, mut frame: impl FnMut(&T) -> Result<R>) -> Result<R> {
        let (tried, proven) = {
            let versions = self.versions.lock();
            (versions.newest.clone(), versions.proven.clone())
        };
        let outcome = frame(&tried);
        if Arc::ptr_eq(&tried, &proven) {
            return outcome;
        }
        let Err(error) = outcome else {
            self.versions.lock().proven = tried;
            return outcome;
        };
        let Ok(result) = frame(&proven) else { return Err(error) };
        tracing::warn!(%error, "going back to the last good shader");
        let mut versions = self.versions.lock();
        // A later edit may have arrived meanwhile.
        if Arc::ptr_eq(&versions.newest, &tried) {
            versions.newest = proven;
            versions.error.get_or_insert(error);
        }
        Ok(result)
    }
}

impl<T: fmt::Debug> fmt::Debug for Watched<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Watched").field(&self.current()).finish()
    }
}
