//! Saving and loading a large `.reel`, beside a copy of that file.
//!
//! Both sides read from the page cache. A new file is left to the system to write out, and one that
//! replaces another is synced first, as a save does. Nothing is waiting to be written when a timing starts.

use std::fs::{self, File};
use std::path::Path;
use std::sync::Arc;

use gpureel::{Backend, Capture, Engine, Job, JobArguments, JobInstance, Recording};

use crate::allocations::peak_bytes;
use crate::measure::{at_most, check, median, seconds};
use crate::{Result, engines};

const ROUNDS: usize = 5;
const MIB: usize = 1 << 20;

pub fn run(size_bytes: usize) -> Result {
    let folder = tempfile::tempdir()?;
    for array_bytes in [size_bytes, MIB] {
        let mut random = fastrand::Rng::with_seed(1);
        let array = |_| {
            let mut bytes = vec![0u8; array_bytes];
            random.fill(&mut bytes);
            Arc::new(bytes)
        };
        let arrays = Vec::from_iter((0..size_bytes / array_bytes).map(array));
        let (count, place) = (arrays.len(), folder.path().display());
        println!("\n{count} x {} MiB in {place}", array_bytes / MIB);
        compare(&arrays, folder.path())?;
    }
    Ok(())
}

fn compare(arrays: &[Arc<Vec<u8>>], folder: &Path) -> Result {
    let mut rec = Recording::new();
    for array in arrays {
        let buffer = rec.upload(array.clone());
        rec.download(buffer);
    }
    let [reel, copy, draft] = ["a.reel", "copy", "draft"].map(|name| folder.join(name));
    let save = || -> Result { Ok(Capture::from_recording(&rec)?.save(&reel)?) };
    let load = || -> Result<_> { Ok(Job::load(&reel)?.record(&JobArguments::new())?) };
    let sync = |path: &Path| -> Result { Ok(File::options().write(true).open(path)?.sync_all()?) };
    let copy_over = || {
        fs::copy(&reel, &draft)?;
        sync(&draft)?;
        Ok(fs::rename(&draft, &copy)?)
    };

    let mut samples: [Vec<f64>; 5] = Default::default();
    for _ in 0..ROUNDS {
        let saved = seconds(save)?.1;
        sync(&reel)?;
        let copied = seconds(|| Ok(fs::copy(&reel, &copy)?))?.1;
        sync(&copy)?;
        let round = [copied, saved, seconds(load)?.1, seconds(copy_over)?.1, seconds(save)?.1];
        samples.iter_mut().zip(round).for_each(|(all, sample)| all.push(sample));
        [&reel, &copy].into_iter().try_for_each(fs::remove_file)?;
    }
    let (saved, save_bytes) = peak_bytes(save);
    let (loaded, load_bytes) = peak_bytes(load);
    saved?;
    check_contents(&loaded?, arrays)?;
    fs::remove_file(&reel)?;

    let medians = samples.map(median);
    let names = ["copy", "save", "load", "copy over a file, synced", "save over a file, synced"];
    for (name, seconds) in names.into_iter().zip(medians) {
        println!("  {name:<48} {:>7.0} ms", seconds * 1e3);
    }
    let [copied, saved, loaded, copied_over, saved_over] = medians;
    let data_bytes = arrays.iter().map(|array| array.len() as f64).sum::<f64>();
    at_most("save / copy", saved / copied, 2.0);
    at_most("load / copy", loaded / copied, 2.0);
    at_most("save / copy, over a file", saved_over / copied_over, 2.0);
    at_most(
        "peak heap of a save, with the data / the data",
        save_bytes as f64 / data_bytes + 1.0,
        1.1,
    );
    at_most("peak heap of a load / the data", load_bytes as f64 / data_bytes, 1.1);
    Ok(())
}

fn check_contents(loaded: &JobInstance, arrays: &[Arc<Vec<u8>>]) -> Result {
    let engine = engines::open(Backend::Cpu, Engine::builder())?;
    let downloads = engine.run_recording(loaded.recording())?;
    check("the reel", loaded.outputs().len() == arrays.len())?;
    for (output, array) in loaded.outputs().iter().zip(arrays) {
        check("the reel", *downloads.view(output.download())? == array[..])?;
    }
    Ok(())
}
