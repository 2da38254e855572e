//! Generated text, compared with what Autoconf and CMake write and with what a compiler reads.

use gantry_probes::header::{self, Binding, Define};

use crate::fixture::*;

const VALUES: [(&str, &str); 6] =
    [("A", "ON"), ("B", "long"), ("N", "8"), ("Z", "0"), ("L", "z-NOTFOUND"), ("F", "off")];

fn get_binding(name: &str) -> Binding {
    let entry = VALUES.iter().find(|(variable, _)| *variable == name);
    entry.map_or(Binding::Unknown, |(_, value)| Binding::Text(value.to_string()))
}

fn to_text(rendered: header::RenderedTemplate) -> String {
    String::from_utf8(rendered.text).unwrap()
}

#[test]
fn cmake_templates_match_cmake_output() {
    let template = "#cmakedefine A @B@\n#cmakedefine N\n  #cmakedefine A\n#  cmakedefine A 1\n#cmakedefine Z @Z@\n\
        #cmakedefine01 L\n#cmakedefine01 N\n# cmakedefine01 U\n#cmakedefine U x\n #\tcmakedefine\tF 1\n\
        #define S \"${B}@U@\"\n/* é, me@example.org, $HOME, @ B @, @N@@N@ */\n";
    let fixture = Fixture::new(GCC);
    let set_commands: String =
        VALUES.iter().map(|(name, value)| format!("set({name} {value})\n")).collect();
    fixture
        .write("in", template.trim_end())
        .write("script", &format!("{set_commands}configure_file(in out)"));
    let rendered_text = header::render_cmake_template(template.as_bytes(), &get_binding);
    assert_eq!(rendered_text.unknown_names, [8, 9, 11].map(|line| ("U".into(), line)));
    assert_eq!(to_text(rendered_text), fixture.run_shell("cmake -P script; cat out"));
}

#[test]
fn autoconf_templates_match_config_status_output() {
    let config = "#undef A\n# undef B\n  #  undef Z\n#undef U\n# undef U\n#define N 1\n#define U 1\n#undef AB\n/* #undef A, @B@ */\n#ifndef A\n";
    let file = "@B@ @U@ me@B@x @N@@N@ ${B} @@B@@\n";
    let fixture = Fixture::new(GCC);
    let macros: String = VALUES
        .iter()
        .map(|(name, value)| {
            format!("AC_DEFINE([{name}], [{value}])\nAC_SUBST([{name}], [{value}])\n")
        })
        .collect();
    fixture.write("configure.ac", &format!("AC_INIT([x], [1])\n{macros}AC_CONFIG_HEADERS([config.h])\nAC_CONFIG_FILES([file])\nAC_OUTPUT"));
    fixture.write("config.h.in", config.trim_end()).write("file.in", file.trim_end());
    fixture.run_shell("autoconf; sh configure");
    assert_eq!(
        to_text(header::render_autoconf_template(config.as_bytes(), &get_binding)),
        fixture.run_shell("tail -n +2 config.h")
    );
    assert_eq!(
        to_text(header::substitute_variables(file.as_bytes(), &get_binding)),
        fixture.run_shell("cat file")
    );
}

#[test]
fn encodings_and_line_ends_pass_through_and_values_stay_text() {
    let rendered_text = header::render_autoconf_template(
        b"\xef\xbb\xbf#undef N\r\n/* \xe9 */\r\n#undef U",
        &get_binding,
    );
    assert_eq!(rendered_text.text, b"\xef\xbb\xbf#define N 8\r\n/* \xe9 */\r\n/* #undef U */");
    let get_constant_binding = |_: &str| Binding::Text("@X@ ${X} \\1 &".into());
    assert_eq!(
        to_text(header::render_cmake_template(b"@X@", &get_constant_binding)),
        "@X@ ${X} \\1 &"
    );
}

#[test]
fn any_string_or_comment_reaches_the_compiler_intact() {
    let special_characters = "\"q\" \\ ??/ ???= é1 \u{1}7 \t*/ /* \r\n#error \\";
    let create_define = |name: &str, value: &str| Define {
        name: name.into(),
        value: Some(value.into()),
        comment: Some(special_characters.into()),
    };
    let defines = [
        create_define("SLASH", "\\"),
        create_define("TEXT", &header::format_c_string(special_characters)),
        create_define("SUM", "1 +\n2"),
    ];
    for_each_compiler(|fixture| {
        fixture.write("config.h", &header::render_defines(&defines));
        fixture.write("a.c", "#include \"config.h\"\n#include <stdio.h>\nint main(void) { printf(\"%s%d\", TEXT, SUM); }");
        let stdout =
            fixture.run_shell(&format!("{} -std=c99 -Wall -Werror a.c; ./a.out", fixture.compiler));
        assert_eq!(stdout, format!("{special_characters}3"));
    });
}

#[test]
fn file_is_written_only_when_it_changes() {
    let fixture = Fixture::new(GCC);
    let path = fixture.root.join("new/config.h");
    let write_results = ["a", "a", "b"].map(|content| {
        let is_changed = gantry_base::write_if_changed(&path, content.as_bytes()).unwrap();
        (is_changed, fixture.run_shell("stat -c %i-%y new/config.h"))
    });
    assert_eq!(write_results.each_ref().map(|result| result.0), [true, false, true]);
    assert_eq!(write_results[0].1, write_results[1].1);
}
