//! A recording file's text together with the files that it names.
//!
//! | module | what it does |
//! |---|---|
//! | `file` | One named file, wherever its bytes are: on disk, in memory or in a `.reel` |
//! | `files` | Finds files by their paths. Those of a `.reel` are confined to it |
//! | `names` | Which paths a `.reel` can hold |
//! | `gather` | Gives every file that a text names a place below the text, each content once |
//! | `folder`, `zip` | Write those out, and read a `.reel` back |

mod digest;
mod file;
mod files;
mod folder;
mod gather;
mod names;
mod threads;
mod zip;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(super) use file::{NamedFile, read_ahead};
pub(super) use files::{Files, ShaderReader};

use super::data::{self, has_extension};
use super::document::Document;
use super::{Array, Job, invalid, io_error, parse};
use crate::text::decode;
use crate::{Bytes, Result};
use folder::Overwrite;
use names::TEXT_NAME;

/// A recording file's text with all the files that it names, which are read only when needed.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct Bundle {
    text: String,
    files: Files,
    /// Where the text was read from, for messages.
    path: Arc<Path>,
    is_from_reel: bool,
    /// The names of what was added, by its hash and extension.
    added: BTreeMap<(u128, String), String>,
}

impl Default for Bundle {
    fn default() -> Self {
        Self::new()
    }
}

impl Bundle {
    /// No text and no files.
    pub fn new() -> Self {
        Self::of(String::new(), Files::confined(BTreeMap::new()), Path::new(TEXT_NAME))
    }

    fn of(text: String, files: Files, path: &Path) -> Self {
        Self { text, files, path: path.into(), is_from_reel: false, added: BTreeMap::new() }
    }

    /// The recording file that `path` stands for: itself or, for an unpacked folder, its text.
    pub fn locate(path: &Path) -> Result<PathBuf> {
        if !path.is_dir() {
            return Ok(path.to_owned());
        }
        let text = path.join(TEXT_NAME);
        if text.try_exists().is_ok_and(|exists| !exists) {
            return Err(invalid(format!(
                "`{}` is a folder with no `{TEXT_NAME}`; name a `.toml` or `.reel` file, or a folder \
                 that `gpureel unpack` made",
                path.display()
            )));
        }
        Ok(text)
    }

    /// Opens a `.reel`, a text file or an unpacked folder. A file that the text names is missed only
    /// when it is needed.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = &Self::locate(path.as_ref())?;
        match file::open_recording(path).map_err(|error| data::read_error(path, &error))? {
            file::Opened::Reel(source) => Self::from_source(source, path),
            file::Opened::Text(bytes) => Ok(Self::of_text(decode(path, bytes)?, path)),
        }
    }

    /// `text` as if it were the file at `path`, which need not exist.
    pub fn of_text(text: String, path: &Path) -> Self {
        Self::of(text, Files::beside(path), path)
    }

    /// Opens the bytes of a `.reel`. `path` is for messages.
    pub fn from_reel(bytes: Vec<u8>, path: impl AsRef<Path>) -> Result<Self> {
        Self::from_source(zip::Source::in_memory(bytes), path.as_ref())
    }

    fn from_source(source: zip::Source, path: &Path) -> Result<Self> {
        let mut entries = zip::open(source).map_err(|error| data::read_error(path, &error))?;
        let text_path = path.join(TEXT_NAME);
        let text = NamedFile::new(text_path.clone(), entries.remove(TEXT_NAME).into());
        let text = decode(&text_path, text.to_vec(super::limits::TEXT_BYTES)?)?;
        let held = entries.into_iter().map(|(name, entry)| (name, Some(entry).into())).collect();
        let files = Files::confined(held).shown_in(path);
        Ok(Self { is_from_reel: true, ..Self::of(text, files, &text_path) })
    }

    /// A text that has these files and can reach no others.
    pub fn from_contents<B: AsRef<[u8]> + Send + Sync + 'static>(
        text: String,
        files: impl IntoIterator<Item = (String, B)>,
    ) -> Self {
        let hold = |(name, bytes)| (name, file::Store::in_memory(Vec::new(), Bytes::new(bytes)).0);
        Self::of(text, Files::confined(files.into_iter().map(hold).collect()), Path::new(TEXT_NAME))
    }

    /// Reads the files that exist, and gives what [`from_contents`](Self::from_contents) takes.
    pub fn contents(&self) -> Result<(String, BTreeMap<String, Bytes>)> {
        let gathered = gather::present(self)?;
        let read = |(name, file): (String, NamedFile)| {
            Ok((name, file.read(super::limits::DATA_BYTES).map_err(|error| file.error(&error))?))
        };
        Ok((gathered.text, gathered.files.into_iter().map(read).collect::<Result<_>>()?))
    }

    pub(super) fn is_reel(&self) -> bool {
        self.is_from_reel
    }

    /// The text, as it was written.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Replaces the text. The files stay.
    pub fn set_text(&mut self, text: String) {
        self.text = text;
    }

    /// Adds `array` as a `.npy` file, without a copy, and gives the path to write in the text.
    pub fn add_array(&mut self, array: &Array) -> String {
        let (head, body) = (array.npy_header(), array.clone().into_shared());
        self.add(head, body, "npy", |hash| format!("data/{:016x}", hash as u64))
    }

    /// Whether [`add_array`](Self::add_array) gives such paths. Whatever has equal data then shares
    /// the file, in any text of the folder.
    pub(super) fn is_named_by_content(path: &Path) -> bool {
        let hash = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".npy"));
        hash.is_some_and(|hash| hash.len() == 16 && hash.bytes().all(|b| b.is_ascii_hexdigit()))
            && files::folder_of(path).ends_with("data")
    }

    /// Adds a file, and gives the path to write in the text. `stem` may be any text.
    pub fn add_file(&mut self, stem: &str, extension: &str, bytes: Vec<u8>) -> String {
        let (stem, extension) = (names::tame(stem), names::tame(extension));
        let folder = if matches!(&*extension, "wgsl" | "spv" | "ptx") { "shaders" } else { "data" };
        let stem = |hash| format!("{folder}/{stem}-{:08x}", hash as u32);
        self.add(Vec::new(), Bytes::new(bytes), &extension, stem)
    }

    /// A name holds a hash, so that texts can share a folder and a new one spoils no old one.
    fn add(
        &mut self,
        head: Vec<u8>,
        body: Bytes,
        extension: &str,
        stem: impl FnOnce(u128) -> String,
    ) -> String {
        let (store, hash) = file::Store::in_memory(head, body);
        let files = &mut self.files;
        let insert = || files.insert(&stem(hash), extension, store);
        self.added.entry((hash, extension.to_owned())).or_insert_with(insert).clone()
    }

    /// Parses it. `path` is for messages.
    pub fn job(&self, path: impl AsRef<Path>) -> Result<Job> {
        let path = path.as_ref();
        let holds_text = self.is_from_reel || has_extension(path, "reel") || path.is_dir();
        let path = if holds_text { path.join(TEXT_NAME) } else { path.to_owned() };
        let files = self.files.clone().shown_in(files::folder_of(&path));
        parse::job(&Document::with_files(&self.text, &path, files))
    }

    /// Writes a `.reel`, or a `.toml` file with its files below its folder. It appears whole or not
    /// at all, and files that the text does not name are left out.
    ///
    /// Back in the folder that it came from, a text keeps its paths and only added files are written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let (is_reel, folder) = (has_extension(path, "reel"), files::folder_of(path));
        if !is_reel && !has_extension(path, "toml") {
            let problem = "its name must end in `.reel` or `.toml`";
            return Err(invalid(format!("cannot write `{}`: {problem}", path.display())));
        }
        let gathered = match !is_reel && self.files.are_in(folder) {
            true => gather::added(self)?,
            false => gather::all(self)?,
        };
        fs::create_dir_all(folder).map_err(|error| io_error("write", path, &error))?;
        if is_reel {
            return zip::save(path, &gathered.text, &gathered.files);
        }
        if path.file_name().is_some_and(|name| gathered.files.keys().any(|own| name == &**own)) {
            let problem = "the recording names another file so";
            return Err(invalid(format!("cannot write `{}`: {problem}", path.display())));
        }
        let text = data::Draft::of(path, gathered.text.as_bytes())?;
        folder::write(folder, &gathered.files, Overwrite::Never)?;
        text.commit()
    }

    /// Saves a changed copy of the reel `original` in its place. Entries that it never named, such as
    /// someone's notes, stay.
    pub(super) fn save_over(&self, original: &Self, path: &Path) -> Result<()> {
        let (gathered, mut files) = (gather::all(self)?, gather::unnamed(original)?);
        files.extend(gathered.files);
        zip::save(path, &gathered.text, &files)
    }

    /// Writes every entry of a `.reel` below `folder`, as it is. With a different file in the way,
    /// and no leave to `overwrite` it, nothing is written.
    pub fn unpack(&self, folder: impl AsRef<Path>, overwrite: bool) -> Result<()> {
        if !self.is_from_reel {
            return Err(invalid(format!("`{}` is not a `.reel`", self.path.display())));
        }
        // A text file may name any file, so this one must be known to name none outside.
        gather::unnamed(self)?;
        let mut files = self.files.held();
        files.insert(TEXT_NAME.to_owned(), NamedFile::of_text(&self.path, &self.text));
        let overwrite = if overwrite { Overwrite::Always } else { Overwrite::NeverUnasked };
        folder::write(folder.as_ref(), &files, overwrite)
    }
}
