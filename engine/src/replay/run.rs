//! One run of a test file, for the library and the command alike.

use gpureel_recording::job::{FailureFolder, Readers, Results, TestFile};

use crate::{DownloadView, Downloads, Engine, Result};

/// A finished run of a [`TestFile`].
#[derive(Debug)]
pub struct TestRun {
    place: String,
    downloads: Downloads,
}

impl TestRun {
    /// Runs `test` and waits. `place` names the engine, by default after its backend.
    pub fn on(engine: &Engine, place: Option<String>, test: &TestFile) -> Result<Self> {
        let downloads = engine.run_recording(test.instance().recording())?;
        downloads.wait()?;
        Ok(Self {
            place: place.unwrap_or_else(|| engine.device_info().backend().to_string()),
            downloads,
        })
    }

    /// See [`TestFile::judge`].
    pub fn judge(&self, test: &TestFile, folder: &FailureFolder) -> Result<Vec<String>> {
        Ok(test.judge(&self.results(&self.views(test)?), folder))
    }

    /// See [`TestFile::bless`].
    pub fn bless(
        runs: &[Self],
        test: &TestFile,
        readers: &Readers,
        folder: &FailureFolder,
    ) -> Result<Vec<String>> {
        let views = runs.iter().map(|run| run.views(test)).collect::<Result<Vec<_>>>()?;
        let results =
            Vec::from_iter(runs.iter().zip(&views).map(|(run, views)| run.results(views)));
        test.bless(&results, readers, folder)
    }

    fn views(&self, test: &TestFile) -> Result<Vec<DownloadView<'_, u8>>> {
        test.instance()
            .outputs()
            .iter()
            .map(|output| self.downloads.view(output.download()))
            .collect()
    }

    fn results<'a>(&'a self, views: &'a [DownloadView<u8>]) -> Results<'a> {
        Results { place: &self.place, downloads: views.iter().map(|view| &**view).collect() }
    }
}
