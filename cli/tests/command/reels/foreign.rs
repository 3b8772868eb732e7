//! Reels that other programs make, and other programs on gpureel's.

use super::zip::{self, Entry};
use super::{plain_entries, reading, with_reel};
use crate::support::{Folder, echo, npy};

#[test]
fn a_zipped_folder_opens_under_any_name() {
    let data = npy("|b1", "(3,)", &[1u8, 0, 0]);
    let folder = with_reel(&[
        Entry::new("./", ""),
        Entry::new("my case/", ""),
        Entry::new("my case/data/", ""),
        Entry::new("my case/data/x.npy", npy("<f4", "(3,)", &[1f32, 2.0, 3.0])).deflated(),
        Entry::new("./my case/recording.toml", reading("./data/../data/x.npy")).deflated(),
        Entry::new("my case/old/recording.toml", data),
        Entry::new("my case/.DS_Store", "\0"),
        Entry::new("__MACOSX/my case/._recording.toml", "\0"),
    ]);
    folder.write("B.REEL", folder.read("a.reel")).write("c.zip", folder.read("a.reel"));
    folder.gpureel("test --backend cpu a.reel B.REEL c.zip").succeeds();
    folder.gpureel("unpack B.REEL -o out").succeeds();
    assert!(
        folder.path("out/old/recording.toml").exists() && !folder.path("out/.DS_Store").exists()
    );
    folder.gpureel("test --backend cpu out/recording.toml").succeeds();
}

#[cfg(unix)]
#[test]
fn a_reel_can_come_through_a_pipe() {
    let folder = with_reel(&plain_entries());
    super::after("mkfifo pipe; (cat a.reel > pipe &)", &folder, "test pipe").succeeds();
}

#[test]
fn a_message_names_the_reel_the_entry_and_the_line() {
    let fails = |entries: &[Entry], words: &[&str]| {
        let mut outcome = with_reel(entries).gpureel("plan a.reel");
        outcome.stderr = outcome.stderr.replace('\\', "/");
        outcome.fails(2, words);
    };
    let text = |text: &str| Entry::new("recording.toml", text);
    fails(&[text("format = 1\n\nbufers = 1")], &["a.reel/recording.toml:3", "`bufers`"]);
    fails(&[text("format = 2")], &["a.reel/recording.toml:1", "format 2"]);
    fails(&[text(&reading("x.bin"))], &["recording.toml:3", "a.reel/x.bin", "no such entry"]);
    let shader = [
        text("format = 1\nshaders.s.file = 'a.wgsl'"),
        Entry::new("a.wgsl", "import package::lib::b::B; @compute @workgroup_size(B) fn main() {}"),
        Entry::new("lib/b.wgsl", "\nconst B = nothing;"),
    ];
    fails(&shader, &["a.reel/recording.toml:2", "a.reel/lib/b.wgsl:2", "nothing"]);
    fails(&[Entry::new("job.toml", "")], &["`a.reel`", "no `recording.toml`"]);
    fails(&[], &["`a.reel`", "no `recording.toml`"]);
    let two = ["a/recording.toml", "b/recording.toml"].map(|name| Entry::new(name, ""));
    fails(&two, &["`b/recording.toml` is outside `a/`"]);
}

#[test]
fn what_cannot_be_unpacked_is_named() {
    let [text, data] = plain_entries().try_into().ok().unwrap();
    for (data, words) in [
        (Entry { method: 12, ..data.clone() }, "BZIP2"),
        (Entry { flags: 1, ..data.clone() }, "encrypted"),
        (Entry::new(b"\xff.bin", ""), "UTF-8"),
    ] {
        let folder = Folder::with_job("");
        folder.write("a.reel", zip::write(&[text.clone(), data]));
        folder.gpureel("plan a.reel").fails(2, &["a.reel", ".bin", words]);
    }
}

#[cfg(unix)]
#[test]
#[ignore = "needs zip, unzip and python3"]
fn other_programs_read_and_write_reels() {
    let folder = Folder::with_job("");
    folder.write("job.toml", reading("data/x.bin") + &"# Deflated.\n".repeat(10_000));
    folder.write("data/x.bin", [1, 2, 3]).gpureel("pack job.toml -o a.reel").succeeds();
    let setup = "set -e; unzip -q a.reel -d one; python3 -m zipfile -e a.reel two
        diff -r one two; cmp one/recording.toml job.toml
        python3 -m zipfile -c python.reel two; zip -qr zip.reel one; zip -qr0 -fz zip64.reel one
        zip -qr - one | cat > streamed.reel";
    super::after(setup, &folder, "test python.reel zip.reel zip64.reel streamed.reel").succeeds();
}

#[test]
fn blessing_keeps_the_entries_that_the_text_does_not_name() {
    let text = echo("u8", "[3]", ", fill = 1", ", expect_file = 'old.bin'");
    let entries = |notes| {
        let text = Entry::new("recording.toml", format!("format = 1\n{text}"));
        [text, Entry::new("old.bin", [0; 3]), Entry::new(notes, "seen on Tuesday")]
    };
    let folder = with_reel(&entries("notes.txt"));
    folder.gpureel("test --backend cpu a.reel --bless").succeeds();
    folder.gpureel("unpack a.reel -o out").succeeds();
    assert_eq!(folder.read("out/notes.txt"), b"seen on Tuesday");
    assert!(!folder.path("out/old.bin").exists());

    // The new reference would go below `data/`, and the reel could then not be opened.
    let folder = with_reel(&entries("data"));
    folder.gpureel("test --backend cpu a.reel --bless").fails(2, &["`data`", "and a folder"]);
    assert_eq!(folder.read("a.reel"), zip::write(&entries("data")));
}
