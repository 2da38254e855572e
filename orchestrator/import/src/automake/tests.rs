//! Fuzz test: for any `Makefile.am`, the import either fails or writes manifests that load.

use camino::Utf8Path;
use gantry_config::manifest::{FILE_NAME, Manifest};

use crate::analysis::{Analysis, VariableKind, YES};
use crate::text::SymbolicText;
use crate::{manifest_model, write};

const SAMPLES: [&str; 4] = [
    "SUBDIRS = . sub\ninclude $(srcdir)/sub/part.am\nlib_LTLIBRARIES = liba.la\nliba_la_SOURCES = a.c b.y\n\
     if A\nliba_la_SOURCES += c.cc\nelse\nliba_la_LIBADD = -lm d.lo\nendif\n\
     liba_la_LDFLAGS = -version-info 1:0:0 -release $(FLAGS) -Xlinker -z\n",
    "bin_PROGRAMS = p\nAM_CPPFLAGS = -I$(top_srcdir) -DX=\\\"$(bindir)\\\" '-DY=@FLAGS@' \\\n\t$(FLAGS)\n\
     BUILT_SOURCES = t.h\nt.h: p $(S:.c=.h)\n\t$(AM_V_GEN)./p $< >$@\n.in.c:\n\tcat $^ | sort > $@\n\t-cd $(@D)\n",
    "nobase_bin_SCRIPTS = $(addprefix x/,$(patsubst %.c,%,a.c))\nman_MANS = a.1\ninstall-data-hook:\nif !B\n\
     \tcd $(DESTDIR)$(bindir) && for n in a b; do ln -s x $$n; done\nendif\n\tmv $(DESTDIR)$(mandir)/man1/a.1 b\n",
    "check_PROGRAMS = t u\nTESTS = t s.test\nif B\nXFAIL_TESTS = t\nTESTS_ENVIRONMENT = A=`pwd` env\nendif\n",
];

const TOKENS: [&str; 24] = [
    "if A\n",
    "if !B\n",
    "else\n",
    "endif\n",
    "include Makefile.am\n",
    "define x\n",
    "\\\n",
    "\n\t",
    "$(",
    ")",
    "${",
    "$$",
    "$@",
    "@FLAGS@",
    "$(FLAGS)",
    "$(SUBDIRS)",
    " += ",
    ":",
    "%",
    "#",
    "`",
    ",",
    "-version-info",
    "liba.la",
];

fn make_analysis() -> Analysis {
    let mut analysis = Analysis { libobj_dir: ".".into(), ..Analysis::default() };
    let mut flags = SymbolicText::from("-g");
    for (name, flag) in [("A", "cross"), ("B", "shared")] {
        let variable = analysis.add_variable(VariableKind::BuiltinCondition(flag), 1);
        let guard = analysis.diagram.make_literal(variable, YES);
        analysis.conditionals.insert(name.into(), guard);
        flags.append(&SymbolicText::with_guard(guard, format!(" -D{name}")));
    }
    for directory in ["bindir", "libdir", "mandir"] {
        let setting = analysis.add_variable(VariableKind::BuiltinSetting(directory), 1);
        analysis.outputs.insert(directory.into(), setting.into());
    }
    analysis.outputs.extend([("FLAGS".into(), flags), ("LIBTOOL".into(), SymbolicText::default())]);
    analysis
}

#[test]
fn fuzzed_makefile_is_rejected_or_yields_loadable_manifests() {
    let temp_dir = tempfile::tempdir().unwrap();
    let root = Utf8Path::from_path(temp_dir.path()).unwrap().canonicalize_utf8().unwrap();
    std::fs::create_dir(root.join("sub")).unwrap();
    std::fs::write(root.join("sub/Makefile.am"), "noinst_LIBRARIES = libs.a\n").unwrap();
    std::fs::write(root.join("sub/part.am"), "%C%_files = %D%/x.c\n").unwrap();
    gantry_fuzz::fuzz_bytes(&SAMPLES, &TOKENS, 400, |bytes| {
        std::fs::write(root.join("Makefile.am"), bytes).unwrap();
        let mut analysis = make_analysis();
        let Ok(model) = manifest_model::build_manifest_model(&mut analysis, &root) else {
            return false;
        };
        for (dir, text) in write::write_manifests(&mut analysis, &root, &model).manifests {
            std::fs::write(root.join(dir).join(FILE_NAME), text).unwrap();
        }
        Manifest::load(&root).unwrap_or_else(|error| panic!("{error}")).is_some()
    });
}
