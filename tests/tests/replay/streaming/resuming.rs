//! Going on after a stop, and refusing to where that would be wrong.

use std::fs::File;
use std::io::{Seek, SeekFrom, Write};
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use gpureel::{BatchOutcome, Engine, ErrorKind, Result};
use gpureel_tests::{TestEngine, own_gpu};

use super::*;

const UNFINISHED: [&str; 3] = ["y.npy.journal", "y.npy.partial", "z.bin.partial"];

impl Site {
    /// 1,000 rows, of which 300 are done.
    fn stopped(engine: &Engine) -> Self {
        let site = Self::new(1000);
        site.stop_at(engine, 300);
        assert_eq!(site.made(), UNFINISHED);
        site
    }

    fn stop_at(&self, engine: &Engine, rows: u64) {
        let job = self.job();
        let result = self.batch(&job).chunk_rows(50).run_with_progress(engine, |progress| {
            if progress.done_rows() < rows {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        });
        assert!(matches!(result.unwrap_err().kind(), ErrorKind::Stopped));
    }

    /// Also gives the row that it started at.
    fn resume(&self, engine: &Engine) -> Result<(BatchOutcome, u64)> {
        let (job, mut first) = (self.job(), None);
        let outcome = self.batch(&job).resume(true).run_with_progress(engine, |progress| {
            first.get_or_insert(progress.done_rows());
            ControlFlow::Continue(())
        })?;
        Ok((outcome, first.unwrap()))
    }

    #[track_caller]
    fn assert_resumes_at(&self, engine: &Engine, row: u64) {
        let (outcome, first) = self.resume(engine).unwrap();
        assert_eq!(first, row);
        self.assert_finished(&outcome);
    }

    fn open(&self, name: &str) -> File {
        File::options().write(true).open(self.path(name)).unwrap()
    }

    fn overwrite(&self, name: &str, offset: u64, bytes: &[u8]) {
        let mut file = self.open(name);
        file.seek(SeekFrom::Start(offset)).and_then(|_| file.write_all(bytes)).unwrap();
    }

    fn replace(&self, name: &str, from: &str, to: &str) {
        let text = fs::read_to_string(self.path(name)).unwrap();
        assert!(text.contains(from));
        fs::write(self.path(name), text.replace(from, to)).unwrap();
    }
}

#[test]
fn a_stopped_run_goes_on_where_it_was() {
    let engine = TestEngine::cpu();
    let site = Site::stopped(&engine);
    assert_refused(Array::load_npy(site.path("y.npy.partial")), &["not a `.npy` file"]);
    assert_refused(
        site.batch(&site.job()).run(&engine),
        &["300 rows", "--resume", "z.bin.partial"],
    );
    // Rows past the journal's may be anything.
    site.overwrite("z.bin.partial", 1200, &[0xff; 9000]);
    site.assert_resumes_at(&engine, 300);
    site.assert_resumes_at(&engine, 0);
}

#[test]
fn a_change_is_named_and_loses_nothing() {
    let engine = TestEngine::cpu();
    let site = Site::stopped(&engine);
    for (name, from, to, what) in [
        ("job.toml", "a * 2", "a * 3", "the recording file has changed"),
        ("smooth.wgsl", "+ src[id.x]", "- src[id.x]", "the shader `smooth.wgsl` has changed"),
    ] {
        site.replace(name, from, to);
        assert_refused(site.resume(&engine), &[what]);
        site.replace(name, to, from);
    }
    let job = site.job();
    let batch = || site.batch(&job).resume(true);
    assert_refused(batch().chunk_rows(60).run(&engine), &["from 50 to 60"]);
    assert_refused(batch().halo(2).run(&engine), &["the halo"]);
    assert_refused(
        batch().output("total", site.path("z.npy")).run(&engine),
        &["the outputs that it had"],
    );
    assert_refused(batch().run(&own_gpu()), &["the device has changed"]);
    assert_eq!(site.made(), UNFINISHED);
    site.assert_resumes_at(&engine, 300);
}

#[test]
fn an_edit_of_an_input_is_found_though_it_keeps_the_size() {
    let engine = TestEngine::cpu();
    for keeps_the_time in [false, cfg!(unix)] {
        let site = Site::stopped(&engine);
        let modified = site.path("x.npy").metadata().unwrap().modified().unwrap();
        // The kernel stamps files with a clock of coarse ticks.
        std::thread::sleep(Duration::from_millis(15));
        site.overwrite("x.npy", 2000, &[1]);
        if keeps_the_time {
            site.open("x.npy").set_modified(modified).unwrap();
        }
        assert_refused(site.resume(&engine), &["the file of the input `x` has changed"]);
    }
}

#[test]
fn another_input_is_found_though_it_has_the_same_size_and_times() {
    let (site, engine) = (Site::new(1000), TestEngine::cpu());
    fs::hard_link(site.path("x.npy"), site.path("twin.npy")).unwrap();
    site.stop_at(&engine, 300);
    let job = site.job();
    let resume = |input| {
        let batch = Batch::new(&job, JobArguments::new().input_file("x", site.path(input)));
        let batch = batch.output("y", site.path("y.npy")).output("z", site.path("z.bin"));
        batch.resume(true).run(&engine)
    };
    assert_refused(resume("twin.npy"), &["the path of the input `x` has changed", "twin.npy"]);
    let outcome = resume("./x.npy").unwrap();
    fs::remove_file(site.path("twin.npy")).unwrap();
    site.assert_finished(&outcome);
}

#[test]
fn an_input_that_changes_during_the_run_gives_no_result() {
    let (site, engine) = (Site::new(1000), TestEngine::cpu());
    let result = site.batch(&site.job()).chunk_rows(50).run_with_progress(&engine, |progress| {
        if progress.done_rows() == 500 {
            std::thread::sleep(Duration::from_millis(15));
            site.overwrite("x.npy", 2000, &[1]);
        }
        ControlFlow::Continue(())
    });
    assert_refused(result, &["x.npy` changed while it was being read"]);
    assert!(!site.path("y.npy").exists());
}

#[test]
fn a_budget_too_small_for_the_earlier_chunks_loses_nothing() {
    let engine = TestEngine::cpu();
    let site = Site::stopped(&engine);
    assert_refused(
        site.batch(&site.job()).resume(true).memory_budget(1000).run(&engine),
        &["chunks of 50 rows need", "the unfinished run fixed the size", "y.npy.journal"],
    );
    site.assert_resumes_at(&engine, 300);
}

#[test]
fn damage_is_refused() {
    let engine = TestEngine::cpu();
    let refused = |damage: fn(&Site), words: &str| {
        let site = Site::stopped(&engine);
        damage(&site);
        let before = site.made();
        assert_refused(site.resume(&engine), &[words, "delete"]);
        assert_eq!(site.made(), before);
    };
    refused(|site| site.replace("y.npy.journal", "done\t300", "done\t250"), "is damaged");
    refused(|site| fs::remove_file(site.path("y.npy.journal")).unwrap(), "no journal");
    refused(|site| site.open("z.bin.partial").set_len(1199).unwrap(), "1199 of the 1200 bytes");
    refused(|site| fs::remove_file(site.path("z.bin.partial")).unwrap(), "0 of the 1200 bytes");
    refused(|site| site.overwrite("z.bin.partial", 8, &[1]), "not as the run left it");
}

#[test]
fn a_death_between_the_renames_is_mended() {
    let (site, engine) = (Site::new(1000), TestEngine::cpu());
    site.stop_at(&engine, 1000);
    fs::rename(site.path("y.npy.partial"), site.path("y.npy")).unwrap();
    site.assert_resumes_at(&engine, 1000);
}

#[test]
fn an_earlier_result_is_neither_lost_nor_taken_for_the_new_one() {
    let (site, engine) = (Site::new(1000), TestEngine::cpu());
    fs::write(site.path("y.npy"), "earlier").unwrap();
    site.stop_at(&engine, 0);
    assert_eq!(site.made(), ["y.npy"]);
    site.stop_at(&engine, 100);
    assert!(!site.path("y.npy").exists());
    assert_eq!(fs::read(site.path("y.npy.superseded")).unwrap(), b"earlier");
    site.assert_resumes_at(&engine, 100);
}

#[test]
fn a_second_run_on_one_output_is_turned_away() {
    let (site, engine, mut attempts) = (Site::new(100), TestEngine::cpu(), 0);
    let outcome = site.batch(&site.job()).chunk_rows(50).run_with_progress(&engine, |progress| {
        if progress.done_rows() == 50 {
            assert_refused(site.resume(&engine), &["another run is writing"]);
            attempts += 1;
        }
        ControlFlow::Continue(())
    });
    assert!(attempts > 0);
    site.assert_finished(&outcome.unwrap());
}

#[test]
fn a_lost_device_is_resumed_on_a_new_one() {
    let (site, engine) = (Site::new(1000), own_gpu());
    let (mut is_lost, mut durable_rows, mut all_runs) = (false, 0, None);
    let result = site.batch(&site.job()).chunk_rows(50).run_with_progress(&engine, |progress| {
        let all_runs = *all_runs.get_or_insert_with(|| engine.statistics().runs + 20);
        if progress.done_rows() == 900 && !is_lost {
            // wgpu panics if a thread is inside it then, so all chunks must have started.
            let deadline = Instant::now() + Duration::from_secs(60);
            while engine.statistics().runs < all_runs {
                assert!(Instant::now() < deadline, "the last chunks did not start");
                std::thread::sleep(Duration::from_millis(1));
            }
            std::thread::sleep(Duration::from_millis(100));
            engine.device().unwrap().destroy();
            is_lost = true;
        }
        durable_rows = progress.durable_rows();
        ControlFlow::Continue(())
    });
    assert!(matches!(result.unwrap_err().kind(), ErrorKind::DeviceLost));
    assert_eq!((durable_rows, site.made()), (900, UNFINISHED.map(str::to_owned).to_vec()));
    site.assert_resumes_at(&own_gpu(), 900);
}
