//! Rewrites link arguments as self-contained tokens. pkg-config and CMake both drop repeated
//! tokens, which would separate `-Xlinker -z` from its value, or unpair `--whole-archive`.

use gantry_probes::options::{Arity, Class, Recipient, parse_options};

/// Linker options that change how the following libraries are read, and those that undo them.
const REGION_STARTS: [&str; 6] =
    ["--whole-archive", "-Bstatic", "--start-group", "-(", "--push-state", "--no-as-needed"];
const REGION_ENDS: [&str; 5] =
    ["--no-whole-archive", "-Bdynamic", "--end-group", "-)", "--as-needed"];

/// Linker options that apply only to the library's output file, and are not exported.
const OUTPUT_FILE_OPTIONS: [&str; 3] = ["soname", "version-script", "dynamic-list"];

pub fn fold_link_arguments(arguments: &[String]) -> Vec<String> {
    let mut folded_arguments = Vec::new();
    let mut linker_tokens: Vec<String> = Vec::new();
    let mut depth = 0usize;
    for option in parse_options(arguments) {
        let value = option.get_value().unwrap_or_default();
        let forwarded_tokens: Vec<String> = match option.get_class() {
            Class::Sysroot => continue,
            Class::Forward(Recipient::Linker) => {
                option.get_forwarded_tokens().into_iter().map(str::to_owned).collect()
            }
            Class::Library if depth > 0 && option.name() == "-l" => vec![format!("-l{value}")],
            Class::Input if depth > 0 => option.tokens.to_vec(),
            _ if option.name() == "-z" => vec!["-z".to_owned(), value.to_owned()],
            _ => {
                if depth == 0 {
                    folded_arguments
                        .extend(format_linker_tokens(std::mem::take(&mut linker_tokens)));
                }
                if option.spec.arity == Arity::JoinedOrSeparate {
                    folded_arguments.push(format!("{}{value}", option.name()));
                } else {
                    folded_arguments.extend_from_slice(option.tokens);
                }
                continue;
            }
        };
        if depth == 0 && forwarded_tokens.first().is_some_and(|token| token.starts_with('-')) {
            folded_arguments.extend(format_linker_tokens(std::mem::take(&mut linker_tokens)));
        }
        for token in &forwarded_tokens {
            if REGION_STARTS.contains(&token.as_str()) {
                depth += 1;
            } else if REGION_ENDS.contains(&token.as_str()) {
                depth = depth.saturating_sub(1);
            } else if token == "--pop-state" {
                depth = 0;
            }
        }
        linker_tokens.extend(forwarded_tokens);
    }
    folded_arguments.extend(format_linker_tokens(linker_tokens));
    folded_arguments
}

fn format_linker_tokens(all_tokens: Vec<String>) -> Vec<String> {
    let mut tokens = Vec::new();
    let mut remaining_tokens = all_tokens.into_iter();
    while let Some(token) = remaining_tokens.next() {
        let name = token.split('=').next().unwrap_or_default();
        if !name.starts_with('-') || !OUTPUT_FILE_OPTIONS.contains(&name.trim_start_matches('-')) {
            tokens.push(token);
        } else if name == token {
            remaining_tokens.next();
        }
    }
    if tokens.is_empty() || tokens.iter().any(|token| token.contains(',')) {
        return tokens.iter().map(|token| format!("--for-linker={token}")).collect();
    }
    vec![format!("-Wl,{}", tokens.join(","))]
}

#[cfg(test)]
mod tests {
    #[test]
    fn options_keep_their_values_and_regions() {
        let arguments = "-Xlinker -z -Xlinker now -z relro -l m -Wl,-Bstatic -L /x -la -Wl,-Bdynamic \
            -Wl,-soname -Wl,libx.so -u symbol -Xlinker -rpath=/a,b";
        let arguments: Vec<_> = arguments.split(' ').map(str::to_owned).collect();
        assert_eq!(
            super::fold_link_arguments(&arguments).join(" "),
            "-Wl,-z,now -Wl,-z,relro -lm -L/x -Wl,-Bstatic,-la,-Bdynamic -usymbol \
             --for-linker=-rpath=/a,b"
        );
    }
}
