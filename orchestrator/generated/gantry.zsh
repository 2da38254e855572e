#compdef gantry

autoload -U is-at-least

_gantry() {
    typeset -A opt_args
    typeset -a _arguments_options
    local ret=1

    if is-at-least 5.2; then
        _arguments_options=(-s -S -C)
    else
        _arguments_options=(-s -C)
    fi

    local context curcontext="$curcontext" state line
    _arguments "${_arguments_options[@]}" : \
'-C+[The project directory \[default\: the nearest project\]]:DIR:_files -/' \
'-j+[The number of parallel jobs \[default\: one for each core\]]:N:_default' \
'--jobs=[The number of parallel jobs \[default\: one for each core\]]:N:_default' \
'--message-format=[How to report; \`json\` is written to standard output]:FORMAT:(human json)' \
'--trace=[Write a Chrome trace of probes and steps \[default\: trace.json\]]::FILE:_default' \
'-k[Continue after a step fails]' \
'--keep-going[Continue after a step fails]' \
'--no-batch[Compile each probe separately, and cache no result]' \
'--locked[Stop if anything differs from Gantry.lock]' \
'-v[Show each command, and why it runs]' \
'--verbose[Show each command, and why it runs]' \
'-h[Print help]' \
'--help[Print help]' \
'-V[Print version]' \
'--version[Print version]' \
":: :_gantry_commands" \
"*::: :->gantry" \
&& ret=0
    case $state in
    (gantry)
        words=($line[1] "${words[@]}")
        (( CURRENT += 1 ))
        curcontext="${curcontext%:*:*}:gantry-command-$line[1]:"
        case $line[1] in
            (init)
_arguments "${_arguments_options[@]}" : \
'--name=[The project'\''s name \[default\: the directory'\''s name\]]:NAME:_default' \
'--language=[The language of the sample sources \[default\: c\]]:LANGUAGE:(c c++)' \
'--gantry-from=[The git URL or directory of that crate'\''s Gantry dependency \[default\: this program'\''s source\]]:SOURCE:_default' \
'-C+[The project directory \[default\: the nearest project\]]:DIR:_files -/' \
'-j+[The number of parallel jobs \[default\: one for each core\]]:N:_default' \
'--jobs=[The number of parallel jobs \[default\: one for each core\]]:N:_default' \
'--message-format=[How to report; \`json\` is written to standard output]:FORMAT:(human json)' \
'--trace=[Write a Chrome trace of probes and steps \[default\: trace.json\]]::FILE:_default' \
'--lib[Start with a library and a test, not a program]' \
'--xtask[Also add the crate and the alias that make \`cargo xtask\` run Gantry]' \
'-k[Continue after a step fails]' \
'--keep-going[Continue after a step fails]' \
'--no-batch[Compile each probe separately, and cache no result]' \
'--locked[Stop if anything differs from Gantry.lock]' \
'-v[Show each command, and why it runs]' \
'--verbose[Show each command, and why it runs]' \
'-h[Print help]' \
'--help[Print help]' \
'::directory -- The project directory, created if it does not exist \[default\: the current directory\]:_files -/' \
&& ret=0
;;
(import)
_arguments "${_arguments_options[@]}" : \
'-B+[The build directory \[default\: build/<profiles joined by +>\]]:DIR:_files -/' \
'*--profile=[Profiles, lowest precedence first \[default\: those last configured, or devel\]]:A,B:(asan coverage devel gpu-amd gpu-nvidia lto og-debug release tsan ubsan)' \
'*--set=[Any setting or project option; KEY+=VALUE adds to a list. Variables such as CC=clang and CFLAGS=-O2 need no --set.]:KEY=VALUE:(opt-level= debug-info= assertions= c-standard= cxx-standard= warnings= lto= pic= sanitizers= coverage= linker= cpu= shared= static= flags= cppflags= cflags= cxxflags= asflags= ldflags= libs= cc= cxx= ar= objcopy= pkg-config= cmake= libclang= host= build= sysroot= emulator= cc-for-build= cxx-for-build= ar-for-build= cppflags-for-build= cflags-for-build= cxxflags-for-build= ldflags-for-build= gpu-archs= device-opt-level= device-checks= device-debug-info= device-flags= llvm= device-clang= llvm-link= llvm-opt= llvm-llc= nvcc= nvcc-flags= cache= cache-size= pass-env= link-jobs= launcher= launcher-jobs= remote-cache= remote-cache-write= remote-cache-headers= remote-cache-ca= remote-cache-identity= remote-cache-timeout= prefix= exec-prefix= bindir= sbindir= libexecdir= libdir= includedir= oldincludedir= sysconfdir= sharedstatedir= localstatedir= runstatedir= datarootdir= datadir= infodir= localedir= mandir= docdir= htmldir= dvidir= pdfdir= psdir=)' \
'*--prefix=[The installation prefix; --libdir and the other GNU directories work too]:DIR:_files -/' \
'*--host=[The machine to build for; --build and --sysroot work too]:TRIPLE:_default' \
'-C+[The project directory \[default\: the nearest project\]]:DIR:_files -/' \
'-j+[The number of parallel jobs \[default\: one for each core\]]:N:_default' \
'--jobs=[The number of parallel jobs \[default\: one for each core\]]:N:_default' \
'--message-format=[How to report; \`json\` is written to standard output]:FORMAT:(human json)' \
'--trace=[Write a Chrome trace of probes and steps \[default\: trace.json\]]::FILE:_default' \
'--force[Replace an existing manifest, and keep it as Gantry.toml.bak]' \
'--verify[Also run the real \`configure\`, with the settings given here, and compare every macro]' \
'-k[Continue after a step fails]' \
'--keep-going[Continue after a step fails]' \
'--no-batch[Compile each probe separately, and cache no result]' \
'--locked[Stop if anything differs from Gantry.lock]' \
'-v[Show each command, and why it runs]' \
'--verbose[Show each command, and why it runs]' \
'-h[Print help]' \
'--help[Print help]' \
'::directory -- The directory that contains `configure` \[default\: the current directory\]:_files -/' \
&& ret=0
;;
(configure)
_arguments "${_arguments_options[@]}" : \
'-B+[The build directory \[default\: build/<profiles joined by +>\]]:DIR:_files -/' \
'*--profile=[Profiles, lowest precedence first \[default\: those last configured, or devel\]]:A,B:(asan coverage devel gpu-amd gpu-nvidia lto og-debug release tsan ubsan)' \
'*--set=[Any setting or project option; KEY+=VALUE adds to a list. Variables such as CC=clang and CFLAGS=-O2 need no --set.]:KEY=VALUE:(opt-level= debug-info= assertions= c-standard= cxx-standard= warnings= lto= pic= sanitizers= coverage= linker= cpu= shared= static= flags= cppflags= cflags= cxxflags= asflags= ldflags= libs= cc= cxx= ar= objcopy= pkg-config= cmake= libclang= host= build= sysroot= emulator= cc-for-build= cxx-for-build= ar-for-build= cppflags-for-build= cflags-for-build= cxxflags-for-build= ldflags-for-build= gpu-archs= device-opt-level= device-checks= device-debug-info= device-flags= llvm= device-clang= llvm-link= llvm-opt= llvm-llc= nvcc= nvcc-flags= cache= cache-size= pass-env= link-jobs= launcher= launcher-jobs= remote-cache= remote-cache-write= remote-cache-headers= remote-cache-ca= remote-cache-identity= remote-cache-timeout= prefix= exec-prefix= bindir= sbindir= libexecdir= libdir= includedir= oldincludedir= sysconfdir= sharedstatedir= localstatedir= runstatedir= datarootdir= datadir= infodir= localedir= mandir= docdir= htmldir= dvidir= pdfdir= psdir=)' \
'*--prefix=[The installation prefix; --libdir and the other GNU directories work too]:DIR:_files -/' \
'*--host=[The machine to build for; --build and --sysroot work too]:TRIPLE:_default' \
'--build=[]: :_files -/' \
'--sysroot=[]: :_files -/' \
'--exec-prefix=[]: :_files -/' \
'--bindir=[]: :_files -/' \
'--sbindir=[]: :_files -/' \
'--libexecdir=[]: :_files -/' \
'--libdir=[]: :_files -/' \
'--includedir=[]: :_files -/' \
'--oldincludedir=[]: :_files -/' \
'--sysconfdir=[]: :_files -/' \
'--sharedstatedir=[]: :_files -/' \
'--localstatedir=[]: :_files -/' \
'--runstatedir=[]: :_files -/' \
'--datarootdir=[]: :_files -/' \
'--datadir=[]: :_files -/' \
'--infodir=[]: :_files -/' \
'--localedir=[]: :_files -/' \
'--mandir=[]: :_files -/' \
'--docdir=[]: :_files -/' \
'--htmldir=[]: :_files -/' \
'--dvidir=[]: :_files -/' \
'--pdfdir=[]: :_files -/' \
'--psdir=[]: :_files -/' \
'-C+[The project directory \[default\: the nearest project\]]:DIR:_files -/' \
'-j+[The number of parallel jobs \[default\: one for each core\]]:N:_default' \
'--jobs=[The number of parallel jobs \[default\: one for each core\]]:N:_default' \
'--message-format=[How to report; \`json\` is written to standard output]:FORMAT:(human json)' \
'--trace=[Write a Chrome trace of probes and steps \[default\: trace.json\]]::FILE:_default' \
'-h[Print help, with every setting and the project'\''s options]' \
'--help[Print help, with every setting and the project'\''s options]' \
'-k[Continue after a step fails]' \
'--keep-going[Continue after a step fails]' \
'--no-batch[Compile each probe separately, and cache no result]' \
'--locked[Stop if anything differs from Gantry.lock]' \
'-v[Show each command, and why it runs]' \
'--verbose[Show each command, and why it runs]' \
&& ret=0
;;
(build)
_arguments "${_arguments_options[@]}" : \
'-B+[The build directory \[default\: build/<profiles joined by +>\]]:DIR:_files -/' \
'*--profile=[Profiles, lowest precedence first \[default\: those last configured, or devel\]]:A,B:(asan coverage devel gpu-amd gpu-nvidia lto og-debug release tsan ubsan)' \
'*--set=[Any setting or project option; KEY+=VALUE adds to a list. Variables such as CC=clang and CFLAGS=-O2 need no --set.]:KEY=VALUE:(opt-level= debug-info= assertions= c-standard= cxx-standard= warnings= lto= pic= sanitizers= coverage= linker= cpu= shared= static= flags= cppflags= cflags= cxxflags= asflags= ldflags= libs= cc= cxx= ar= objcopy= pkg-config= cmake= libclang= host= build= sysroot= emulator= cc-for-build= cxx-for-build= ar-for-build= cppflags-for-build= cflags-for-build= cxxflags-for-build= ldflags-for-build= gpu-archs= device-opt-level= device-checks= device-debug-info= device-flags= llvm= device-clang= llvm-link= llvm-opt= llvm-llc= nvcc= nvcc-flags= cache= cache-size= pass-env= link-jobs= launcher= launcher-jobs= remote-cache= remote-cache-write= remote-cache-headers= remote-cache-ca= remote-cache-identity= remote-cache-timeout= prefix= exec-prefix= bindir= sbindir= libexecdir= libdir= includedir= oldincludedir= sysconfdir= sharedstatedir= localstatedir= runstatedir= datarootdir= datadir= infodir= localedir= mandir= docdir= htmldir= dvidir= pdfdir= psdir=)' \
'*--prefix=[The installation prefix; --libdir and the other GNU directories work too]:DIR:_files -/' \
'*--host=[The machine to build for; --build and --sysroot work too]:TRIPLE:_default' \
'-C+[The project directory \[default\: the nearest project\]]:DIR:_files -/' \
'-j+[The number of parallel jobs \[default\: one for each core\]]:N:_default' \
'--jobs=[The number of parallel jobs \[default\: one for each core\]]:N:_default' \
'--message-format=[How to report; \`json\` is written to standard output]:FORMAT:(human json)' \
'--trace=[Write a Chrome trace of probes and steps \[default\: trace.json\]]::FILE:_default' \
'-k[Continue after a step fails]' \
'--keep-going[Continue after a step fails]' \
'--no-batch[Compile each probe separately, and cache no result]' \
'--locked[Stop if anything differs from Gantry.lock]' \
'-v[Show each command, and why it runs]' \
'--verbose[Show each command, and why it runs]' \
'-h[Print help]' \
'--help[Print help]' \
'*::targets -- The targets to build \[default\: every default target\]:_default' \
&& ret=0
;;
(test)
_arguments "${_arguments_options[@]}" : \
'--timeout=[The timeout of tests that set none]:SECONDS:_default' \
'--junit=[Where to write the JUnit report \[default\: tests/junit.xml in the build directory\]]:FILE:_default' \
'-B+[The build directory \[default\: build/<profiles joined by +>\]]:DIR:_files -/' \
'*--profile=[Profiles, lowest precedence first \[default\: those last configured, or devel\]]:A,B:(asan coverage devel gpu-amd gpu-nvidia lto og-debug release tsan ubsan)' \
'*--set=[Any setting or project option; KEY+=VALUE adds to a list. Variables such as CC=clang and CFLAGS=-O2 need no --set.]:KEY=VALUE:(opt-level= debug-info= assertions= c-standard= cxx-standard= warnings= lto= pic= sanitizers= coverage= linker= cpu= shared= static= flags= cppflags= cflags= cxxflags= asflags= ldflags= libs= cc= cxx= ar= objcopy= pkg-config= cmake= libclang= host= build= sysroot= emulator= cc-for-build= cxx-for-build= ar-for-build= cppflags-for-build= cflags-for-build= cxxflags-for-build= ldflags-for-build= gpu-archs= device-opt-level= device-checks= device-debug-info= device-flags= llvm= device-clang= llvm-link= llvm-opt= llvm-llc= nvcc= nvcc-flags= cache= cache-size= pass-env= link-jobs= launcher= launcher-jobs= remote-cache= remote-cache-write= remote-cache-headers= remote-cache-ca= remote-cache-identity= remote-cache-timeout= prefix= exec-prefix= bindir= sbindir= libexecdir= libdir= includedir= oldincludedir= sysconfdir= sharedstatedir= localstatedir= runstatedir= datarootdir= datadir= infodir= localedir= mandir= docdir= htmldir= dvidir= pdfdir= psdir=)' \
'*--prefix=[The installation prefix; --libdir and the other GNU directories work too]:DIR:_files -/' \
'*--host=[The machine to build for; --build and --sysroot work too]:TRIPLE:_default' \
'-C+[The project directory \[default\: the nearest project\]]:DIR:_files -/' \
'-j+[The number of parallel jobs \[default\: one for each core\]]:N:_default' \
'--jobs=[The number of parallel jobs \[default\: one for each core\]]:N:_default' \
'--message-format=[How to report; \`json\` is written to standard output]:FORMAT:(human json)' \
'--trace=[Write a Chrome trace of probes and steps \[default\: trace.json\]]::FILE:_default' \
'--list[Print the tests'\'' names, and build nothing]' \
'--allow-skipped[Continue without the targets that need a missing tool]' \
'-k[Continue after a step fails]' \
'--keep-going[Continue after a step fails]' \
'--no-batch[Compile each probe separately, and cache no result]' \
'--locked[Stop if anything differs from Gantry.lock]' \
'-v[Show each command, and why it runs]' \
'--verbose[Show each command, and why it runs]' \
'-h[Print help]' \
'--help[Print help]' \
'*::filters -- Only the tests whose names contain one of these, or match it as a pattern:_default' \
&& ret=0
;;
(check)
_arguments "${_arguments_options[@]}" : \
'-B+[The build directory \[default\: build/<profiles joined by +>\]]:DIR:_files -/' \
'*--profile=[Profiles, lowest precedence first \[default\: those last configured, or devel\]]:A,B:(asan coverage devel gpu-amd gpu-nvidia lto og-debug release tsan ubsan)' \
'*--set=[Any setting or project option; KEY+=VALUE adds to a list. Variables such as CC=clang and CFLAGS=-O2 need no --set.]:KEY=VALUE:(opt-level= debug-info= assertions= c-standard= cxx-standard= warnings= lto= pic= sanitizers= coverage= linker= cpu= shared= static= flags= cppflags= cflags= cxxflags= asflags= ldflags= libs= cc= cxx= ar= objcopy= pkg-config= cmake= libclang= host= build= sysroot= emulator= cc-for-build= cxx-for-build= ar-for-build= cppflags-for-build= cflags-for-build= cxxflags-for-build= ldflags-for-build= gpu-archs= device-opt-level= device-checks= device-debug-info= device-flags= llvm= device-clang= llvm-link= llvm-opt= llvm-llc= nvcc= nvcc-flags= cache= cache-size= pass-env= link-jobs= launcher= launcher-jobs= remote-cache= remote-cache-write= remote-cache-headers= remote-cache-ca= remote-cache-identity= remote-cache-timeout= prefix= exec-prefix= bindir= sbindir= libexecdir= libdir= includedir= oldincludedir= sysconfdir= sharedstatedir= localstatedir= runstatedir= datarootdir= datadir= infodir= localedir= mandir= docdir= htmldir= dvidir= pdfdir= psdir=)' \
'*--prefix=[The installation prefix; --libdir and the other GNU directories work too]:DIR:_files -/' \
'*--host=[The machine to build for; --build and --sysroot work too]:TRIPLE:_default' \
'-C+[The project directory \[default\: the nearest project\]]:DIR:_files -/' \
'-j+[The number of parallel jobs \[default\: one for each core\]]:N:_default' \
'--jobs=[The number of parallel jobs \[default\: one for each core\]]:N:_default' \
'--message-format=[How to report; \`json\` is written to standard output]:FORMAT:(human json)' \
'--trace=[Write a Chrome trace of probes and steps \[default\: trace.json\]]::FILE:_default' \
'-k[Continue after a step fails]' \
'--keep-going[Continue after a step fails]' \
'--no-batch[Compile each probe separately, and cache no result]' \
'--locked[Stop if anything differs from Gantry.lock]' \
'-v[Show each command, and why it runs]' \
'--verbose[Show each command, and why it runs]' \
'-h[Print help]' \
'--help[Print help]' \
&& ret=0
;;
(explain)
_arguments "${_arguments_options[@]}" : \
'-B+[The build directory \[default\: build/<profiles joined by +>\]]:DIR:_files -/' \
'*--profile=[Profiles, lowest precedence first \[default\: those last configured, or devel\]]:A,B:(asan coverage devel gpu-amd gpu-nvidia lto og-debug release tsan ubsan)' \
'*--set=[Any setting or project option; KEY+=VALUE adds to a list. Variables such as CC=clang and CFLAGS=-O2 need no --set.]:KEY=VALUE:(opt-level= debug-info= assertions= c-standard= cxx-standard= warnings= lto= pic= sanitizers= coverage= linker= cpu= shared= static= flags= cppflags= cflags= cxxflags= asflags= ldflags= libs= cc= cxx= ar= objcopy= pkg-config= cmake= libclang= host= build= sysroot= emulator= cc-for-build= cxx-for-build= ar-for-build= cppflags-for-build= cflags-for-build= cxxflags-for-build= ldflags-for-build= gpu-archs= device-opt-level= device-checks= device-debug-info= device-flags= llvm= device-clang= llvm-link= llvm-opt= llvm-llc= nvcc= nvcc-flags= cache= cache-size= pass-env= link-jobs= launcher= launcher-jobs= remote-cache= remote-cache-write= remote-cache-headers= remote-cache-ca= remote-cache-identity= remote-cache-timeout= prefix= exec-prefix= bindir= sbindir= libexecdir= libdir= includedir= oldincludedir= sysconfdir= sharedstatedir= localstatedir= runstatedir= datarootdir= datadir= infodir= localedir= mandir= docdir= htmldir= dvidir= pdfdir= psdir=)' \
'*--prefix=[The installation prefix; --libdir and the other GNU directories work too]:DIR:_files -/' \
'*--host=[The machine to build for; --build and --sysroot work too]:TRIPLE:_default' \
'-C+[The project directory \[default\: the nearest project\]]:DIR:_files -/' \
'-j+[The number of parallel jobs \[default\: one for each core\]]:N:_default' \
'--jobs=[The number of parallel jobs \[default\: one for each core\]]:N:_default' \
'--message-format=[How to report; \`json\` is written to standard output]:FORMAT:(human json)' \
'--trace=[Write a Chrome trace of probes and steps \[default\: trace.json\]]::FILE:_default' \
'-k[Continue after a step fails]' \
'--keep-going[Continue after a step fails]' \
'--no-batch[Compile each probe separately, and cache no result]' \
'--locked[Stop if anything differs from Gantry.lock]' \
'-v[Show each command, and why it runs]' \
'--verbose[Show each command, and why it runs]' \
'-h[Print help]' \
'--help[Print help]' \
'::name -- A setting, option, flag, macro, package or target; without one, all effective settings:_default' \
&& ret=0
;;
(graph)
_arguments "${_arguments_options[@]}" : \
'--format=[The output format]:FORMAT:((dot\:"For Graphviz"
json\:""))' \
'-B+[The build directory \[default\: build/<profiles joined by +>\]]:DIR:_files -/' \
'*--profile=[Profiles, lowest precedence first \[default\: those last configured, or devel\]]:A,B:(asan coverage devel gpu-amd gpu-nvidia lto og-debug release tsan ubsan)' \
'*--set=[Any setting or project option; KEY+=VALUE adds to a list. Variables such as CC=clang and CFLAGS=-O2 need no --set.]:KEY=VALUE:(opt-level= debug-info= assertions= c-standard= cxx-standard= warnings= lto= pic= sanitizers= coverage= linker= cpu= shared= static= flags= cppflags= cflags= cxxflags= asflags= ldflags= libs= cc= cxx= ar= objcopy= pkg-config= cmake= libclang= host= build= sysroot= emulator= cc-for-build= cxx-for-build= ar-for-build= cppflags-for-build= cflags-for-build= cxxflags-for-build= ldflags-for-build= gpu-archs= device-opt-level= device-checks= device-debug-info= device-flags= llvm= device-clang= llvm-link= llvm-opt= llvm-llc= nvcc= nvcc-flags= cache= cache-size= pass-env= link-jobs= launcher= launcher-jobs= remote-cache= remote-cache-write= remote-cache-headers= remote-cache-ca= remote-cache-identity= remote-cache-timeout= prefix= exec-prefix= bindir= sbindir= libexecdir= libdir= includedir= oldincludedir= sysconfdir= sharedstatedir= localstatedir= runstatedir= datarootdir= datadir= infodir= localedir= mandir= docdir= htmldir= dvidir= pdfdir= psdir=)' \
'*--prefix=[The installation prefix; --libdir and the other GNU directories work too]:DIR:_files -/' \
'*--host=[The machine to build for; --build and --sysroot work too]:TRIPLE:_default' \
'-C+[The project directory \[default\: the nearest project\]]:DIR:_files -/' \
'-j+[The number of parallel jobs \[default\: one for each core\]]:N:_default' \
'--jobs=[The number of parallel jobs \[default\: one for each core\]]:N:_default' \
'--message-format=[How to report; \`json\` is written to standard output]:FORMAT:(human json)' \
'--trace=[Write a Chrome trace of probes and steps \[default\: trace.json\]]::FILE:_default' \
'-k[Continue after a step fails]' \
'--keep-going[Continue after a step fails]' \
'--no-batch[Compile each probe separately, and cache no result]' \
'--locked[Stop if anything differs from Gantry.lock]' \
'-v[Show each command, and why it runs]' \
'--verbose[Show each command, and why it runs]' \
'-h[Print help (see more with '\''--help'\'')]' \
'--help[Print help (see more with '\''--help'\'')]' \
'*::targets -- The targets whose steps to show \[default\: every target\]:_default' \
&& ret=0
;;
(clean)
_arguments "${_arguments_options[@]}" : \
'-B+[The build directory \[default\: build/<profiles joined by +>\]]:DIR:_files -/' \
'*--profile=[Profiles, lowest precedence first \[default\: those last configured, or devel\]]:A,B:(asan coverage devel gpu-amd gpu-nvidia lto og-debug release tsan ubsan)' \
'*--set=[Any setting or project option; KEY+=VALUE adds to a list. Variables such as CC=clang and CFLAGS=-O2 need no --set.]:KEY=VALUE:(opt-level= debug-info= assertions= c-standard= cxx-standard= warnings= lto= pic= sanitizers= coverage= linker= cpu= shared= static= flags= cppflags= cflags= cxxflags= asflags= ldflags= libs= cc= cxx= ar= objcopy= pkg-config= cmake= libclang= host= build= sysroot= emulator= cc-for-build= cxx-for-build= ar-for-build= cppflags-for-build= cflags-for-build= cxxflags-for-build= ldflags-for-build= gpu-archs= device-opt-level= device-checks= device-debug-info= device-flags= llvm= device-clang= llvm-link= llvm-opt= llvm-llc= nvcc= nvcc-flags= cache= cache-size= pass-env= link-jobs= launcher= launcher-jobs= remote-cache= remote-cache-write= remote-cache-headers= remote-cache-ca= remote-cache-identity= remote-cache-timeout= prefix= exec-prefix= bindir= sbindir= libexecdir= libdir= includedir= oldincludedir= sysconfdir= sharedstatedir= localstatedir= runstatedir= datarootdir= datadir= infodir= localedir= mandir= docdir= htmldir= dvidir= pdfdir= psdir=)' \
'*--prefix=[The installation prefix; --libdir and the other GNU directories work too]:DIR:_files -/' \
'*--host=[The machine to build for; --build and --sysroot work too]:TRIPLE:_default' \
'-C+[The project directory \[default\: the nearest project\]]:DIR:_files -/' \
'-j+[The number of parallel jobs \[default\: one for each core\]]:N:_default' \
'--jobs=[The number of parallel jobs \[default\: one for each core\]]:N:_default' \
'--message-format=[How to report; \`json\` is written to standard output]:FORMAT:(human json)' \
'--trace=[Write a Chrome trace of probes and steps \[default\: trace.json\]]::FILE:_default' \
'-k[Continue after a step fails]' \
'--keep-going[Continue after a step fails]' \
'--no-batch[Compile each probe separately, and cache no result]' \
'--locked[Stop if anything differs from Gantry.lock]' \
'-v[Show each command, and why it runs]' \
'--verbose[Show each command, and why it runs]' \
'-h[Print help]' \
'--help[Print help]' \
'*::targets -- The targets whose outputs to delete \[default\: all configure, build and test outputs\]:_default' \
&& ret=0
;;
(cache)
_arguments "${_arguments_options[@]}" : \
'-B+[The build directory \[default\: build/<profiles joined by +>\]]:DIR:_files -/' \
'*--profile=[Profiles, lowest precedence first \[default\: those last configured, or devel\]]:A,B:(asan coverage devel gpu-amd gpu-nvidia lto og-debug release tsan ubsan)' \
'*--set=[Any setting or project option; KEY+=VALUE adds to a list. Variables such as CC=clang and CFLAGS=-O2 need no --set.]:KEY=VALUE:(opt-level= debug-info= assertions= c-standard= cxx-standard= warnings= lto= pic= sanitizers= coverage= linker= cpu= shared= static= flags= cppflags= cflags= cxxflags= asflags= ldflags= libs= cc= cxx= ar= objcopy= pkg-config= cmake= libclang= host= build= sysroot= emulator= cc-for-build= cxx-for-build= ar-for-build= cppflags-for-build= cflags-for-build= cxxflags-for-build= ldflags-for-build= gpu-archs= device-opt-level= device-checks= device-debug-info= device-flags= llvm= device-clang= llvm-link= llvm-opt= llvm-llc= nvcc= nvcc-flags= cache= cache-size= pass-env= link-jobs= launcher= launcher-jobs= remote-cache= remote-cache-write= remote-cache-headers= remote-cache-ca= remote-cache-identity= remote-cache-timeout= prefix= exec-prefix= bindir= sbindir= libexecdir= libdir= includedir= oldincludedir= sysconfdir= sharedstatedir= localstatedir= runstatedir= datarootdir= datadir= infodir= localedir= mandir= docdir= htmldir= dvidir= pdfdir= psdir=)' \
'*--prefix=[The installation prefix; --libdir and the other GNU directories work too]:DIR:_files -/' \
'*--host=[The machine to build for; --build and --sysroot work too]:TRIPLE:_default' \
'-C+[The project directory \[default\: the nearest project\]]:DIR:_files -/' \
'-j+[The number of parallel jobs \[default\: one for each core\]]:N:_default' \
'--jobs=[The number of parallel jobs \[default\: one for each core\]]:N:_default' \
'--message-format=[How to report; \`json\` is written to standard output]:FORMAT:(human json)' \
'--trace=[Write a Chrome trace of probes and steps \[default\: trace.json\]]::FILE:_default' \
'-k[Continue after a step fails]' \
'--keep-going[Continue after a step fails]' \
'--no-batch[Compile each probe separately, and cache no result]' \
'--locked[Stop if anything differs from Gantry.lock]' \
'-v[Show each command, and why it runs]' \
'--verbose[Show each command, and why it runs]' \
'-h[Print help (see more with '\''--help'\'')]' \
'--help[Print help (see more with '\''--help'\'')]' \
'::action -- The operation to perform:((show\:"Show the cache directory and its size"
trim\:"Evict the least recently used entries, until the cache fits \`cache-size\`"
clear\:"Remove all cached step results and probe results"))' \
&& ret=0
;;
(install)
_arguments "${_arguments_options[@]}" : \
'--destdir=[Prepend this directory to every path \[default\: \$DESTDIR\]]:DIR:_files -/' \
'*--part=[Install only these parts]:PART:(runtime development debug)' \
'-B+[The build directory \[default\: build/<profiles joined by +>\]]:DIR:_files -/' \
'*--profile=[Profiles, lowest precedence first \[default\: those last configured, or devel\]]:A,B:(asan coverage devel gpu-amd gpu-nvidia lto og-debug release tsan ubsan)' \
'*--set=[Any setting or project option; KEY+=VALUE adds to a list. Variables such as CC=clang and CFLAGS=-O2 need no --set.]:KEY=VALUE:(opt-level= debug-info= assertions= c-standard= cxx-standard= warnings= lto= pic= sanitizers= coverage= linker= cpu= shared= static= flags= cppflags= cflags= cxxflags= asflags= ldflags= libs= cc= cxx= ar= objcopy= pkg-config= cmake= libclang= host= build= sysroot= emulator= cc-for-build= cxx-for-build= ar-for-build= cppflags-for-build= cflags-for-build= cxxflags-for-build= ldflags-for-build= gpu-archs= device-opt-level= device-checks= device-debug-info= device-flags= llvm= device-clang= llvm-link= llvm-opt= llvm-llc= nvcc= nvcc-flags= cache= cache-size= pass-env= link-jobs= launcher= launcher-jobs= remote-cache= remote-cache-write= remote-cache-headers= remote-cache-ca= remote-cache-identity= remote-cache-timeout= prefix= exec-prefix= bindir= sbindir= libexecdir= libdir= includedir= oldincludedir= sysconfdir= sharedstatedir= localstatedir= runstatedir= datarootdir= datadir= infodir= localedir= mandir= docdir= htmldir= dvidir= pdfdir= psdir=)' \
'*--prefix=[The installation prefix; --libdir and the other GNU directories work too]:DIR:_files -/' \
'*--host=[The machine to build for; --build and --sysroot work too]:TRIPLE:_default' \
'--build=[]: :_files -/' \
'--sysroot=[]: :_files -/' \
'--exec-prefix=[]: :_files -/' \
'--bindir=[]: :_files -/' \
'--sbindir=[]: :_files -/' \
'--libexecdir=[]: :_files -/' \
'--libdir=[]: :_files -/' \
'--includedir=[]: :_files -/' \
'--oldincludedir=[]: :_files -/' \
'--sysconfdir=[]: :_files -/' \
'--sharedstatedir=[]: :_files -/' \
'--localstatedir=[]: :_files -/' \
'--runstatedir=[]: :_files -/' \
'--datarootdir=[]: :_files -/' \
'--datadir=[]: :_files -/' \
'--infodir=[]: :_files -/' \
'--localedir=[]: :_files -/' \
'--mandir=[]: :_files -/' \
'--docdir=[]: :_files -/' \
'--htmldir=[]: :_files -/' \
'--dvidir=[]: :_files -/' \
'--pdfdir=[]: :_files -/' \
'--psdir=[]: :_files -/' \
'-C+[The project directory \[default\: the nearest project\]]:DIR:_files -/' \
'-j+[The number of parallel jobs \[default\: one for each core\]]:N:_default' \
'--jobs=[The number of parallel jobs \[default\: one for each core\]]:N:_default' \
'--message-format=[How to report; \`json\` is written to standard output]:FORMAT:(human json)' \
'--trace=[Write a Chrome trace of probes and steps \[default\: trace.json\]]::FILE:_default' \
'--strip[Remove symbols and debug information]' \
'--split-debug[Move debug information to separate files, where debuggers find it]' \
'--list[Print the paths, and install nothing]' \
'--no-build[Install the outputs of the last build without building; recommended under sudo]' \
'--allow-skipped[Continue without the targets that need a missing tool]' \
'-k[Continue after a step fails]' \
'--keep-going[Continue after a step fails]' \
'--no-batch[Compile each probe separately, and cache no result]' \
'--locked[Stop if anything differs from Gantry.lock]' \
'-v[Show each command, and why it runs]' \
'--verbose[Show each command, and why it runs]' \
'-h[Print help]' \
'--help[Print help]' \
&& ret=0
;;
(uninstall)
_arguments "${_arguments_options[@]}" : \
'--destdir=[The directory that \`install\` prepended to every path \[default\: \$DESTDIR\]]:DIR:_files -/' \
'-B+[The build directory \[default\: build/<profiles joined by +>\]]:DIR:_files -/' \
'*--profile=[Profiles, lowest precedence first \[default\: those last configured, or devel\]]:A,B:(asan coverage devel gpu-amd gpu-nvidia lto og-debug release tsan ubsan)' \
'*--set=[Any setting or project option; KEY+=VALUE adds to a list. Variables such as CC=clang and CFLAGS=-O2 need no --set.]:KEY=VALUE:(opt-level= debug-info= assertions= c-standard= cxx-standard= warnings= lto= pic= sanitizers= coverage= linker= cpu= shared= static= flags= cppflags= cflags= cxxflags= asflags= ldflags= libs= cc= cxx= ar= objcopy= pkg-config= cmake= libclang= host= build= sysroot= emulator= cc-for-build= cxx-for-build= ar-for-build= cppflags-for-build= cflags-for-build= cxxflags-for-build= ldflags-for-build= gpu-archs= device-opt-level= device-checks= device-debug-info= device-flags= llvm= device-clang= llvm-link= llvm-opt= llvm-llc= nvcc= nvcc-flags= cache= cache-size= pass-env= link-jobs= launcher= launcher-jobs= remote-cache= remote-cache-write= remote-cache-headers= remote-cache-ca= remote-cache-identity= remote-cache-timeout= prefix= exec-prefix= bindir= sbindir= libexecdir= libdir= includedir= oldincludedir= sysconfdir= sharedstatedir= localstatedir= runstatedir= datarootdir= datadir= infodir= localedir= mandir= docdir= htmldir= dvidir= pdfdir= psdir=)' \
'*--prefix=[The installation prefix; --libdir and the other GNU directories work too]:DIR:_files -/' \
'*--host=[The machine to build for; --build and --sysroot work too]:TRIPLE:_default' \
'--build=[]: :_files -/' \
'--sysroot=[]: :_files -/' \
'--exec-prefix=[]: :_files -/' \
'--bindir=[]: :_files -/' \
'--sbindir=[]: :_files -/' \
'--libexecdir=[]: :_files -/' \
'--libdir=[]: :_files -/' \
'--includedir=[]: :_files -/' \
'--oldincludedir=[]: :_files -/' \
'--sysconfdir=[]: :_files -/' \
'--sharedstatedir=[]: :_files -/' \
'--localstatedir=[]: :_files -/' \
'--runstatedir=[]: :_files -/' \
'--datarootdir=[]: :_files -/' \
'--datadir=[]: :_files -/' \
'--infodir=[]: :_files -/' \
'--localedir=[]: :_files -/' \
'--mandir=[]: :_files -/' \
'--docdir=[]: :_files -/' \
'--htmldir=[]: :_files -/' \
'--dvidir=[]: :_files -/' \
'--pdfdir=[]: :_files -/' \
'--psdir=[]: :_files -/' \
'-C+[The project directory \[default\: the nearest project\]]:DIR:_files -/' \
'-j+[The number of parallel jobs \[default\: one for each core\]]:N:_default' \
'--jobs=[The number of parallel jobs \[default\: one for each core\]]:N:_default' \
'--message-format=[How to report; \`json\` is written to standard output]:FORMAT:(human json)' \
'--trace=[Write a Chrome trace of probes and steps \[default\: trace.json\]]::FILE:_default' \
'--force[Also remove the files that were modified after installation]' \
'-k[Continue after a step fails]' \
'--keep-going[Continue after a step fails]' \
'--no-batch[Compile each probe separately, and cache no result]' \
'--locked[Stop if anything differs from Gantry.lock]' \
'-v[Show each command, and why it runs]' \
'--verbose[Show each command, and why it runs]' \
'-h[Print help]' \
'--help[Print help]' \
&& ret=0
;;
(package)
_arguments "${_arguments_options[@]}" : \
'*--format=[The formats to write in addition to the SBOM and the checksums]:FORMAT:((tar\:"The installed files, to be unpacked anywhere"
deb\:"Debian packages for the runtime, development and debug parts"
rpm\:"RPM packages for the same parts"
source\:"The project with its external sources"))' \
'-o+[The output directory \[default\: dist/ in the build directory\]]:DIR:_files -/' \
'--output=[The output directory \[default\: dist/ in the build directory\]]:DIR:_files -/' \
'-B+[The build directory \[default\: build/<profiles joined by +>\]]:DIR:_files -/' \
'*--profile=[Profiles, lowest precedence first \[default\: those last configured, or devel\]]:A,B:(asan coverage devel gpu-amd gpu-nvidia lto og-debug release tsan ubsan)' \
'*--set=[Any setting or project option; KEY+=VALUE adds to a list. Variables such as CC=clang and CFLAGS=-O2 need no --set.]:KEY=VALUE:(opt-level= debug-info= assertions= c-standard= cxx-standard= warnings= lto= pic= sanitizers= coverage= linker= cpu= shared= static= flags= cppflags= cflags= cxxflags= asflags= ldflags= libs= cc= cxx= ar= objcopy= pkg-config= cmake= libclang= host= build= sysroot= emulator= cc-for-build= cxx-for-build= ar-for-build= cppflags-for-build= cflags-for-build= cxxflags-for-build= ldflags-for-build= gpu-archs= device-opt-level= device-checks= device-debug-info= device-flags= llvm= device-clang= llvm-link= llvm-opt= llvm-llc= nvcc= nvcc-flags= cache= cache-size= pass-env= link-jobs= launcher= launcher-jobs= remote-cache= remote-cache-write= remote-cache-headers= remote-cache-ca= remote-cache-identity= remote-cache-timeout= prefix= exec-prefix= bindir= sbindir= libexecdir= libdir= includedir= oldincludedir= sysconfdir= sharedstatedir= localstatedir= runstatedir= datarootdir= datadir= infodir= localedir= mandir= docdir= htmldir= dvidir= pdfdir= psdir=)' \
'*--prefix=[The installation prefix; --libdir and the other GNU directories work too]:DIR:_files -/' \
'*--host=[The machine to build for; --build and --sysroot work too]:TRIPLE:_default' \
'-C+[The project directory \[default\: the nearest project\]]:DIR:_files -/' \
'-j+[The number of parallel jobs \[default\: one for each core\]]:N:_default' \
'--jobs=[The number of parallel jobs \[default\: one for each core\]]:N:_default' \
'--message-format=[How to report; \`json\` is written to standard output]:FORMAT:(human json)' \
'--trace=[Write a Chrome trace of probes and steps \[default\: trace.json\]]::FILE:_default' \
'--snapshot[Use a snapshot version, regardless of the tag, the branch and uncommitted changes]' \
'(--snapshot)--require-release[Reject a commit that has no version tag and is on no release branch]' \
'--strip[Remove symbols and debug information]' \
'--split-debug[Move debug information to separate files, where debuggers find it]' \
'--allow-skipped[Continue without the targets that need a missing tool]' \
'-k[Continue after a step fails]' \
'--keep-going[Continue after a step fails]' \
'--no-batch[Compile each probe separately, and cache no result]' \
'--locked[Stop if anything differs from Gantry.lock]' \
'-v[Show each command, and why it runs]' \
'--verbose[Show each command, and why it runs]' \
'-h[Print help (see more with '\''--help'\'')]' \
'--help[Print help (see more with '\''--help'\'')]' \
&& ret=0
;;
(lock)
_arguments "${_arguments_options[@]}" : \
'-B+[The build directory \[default\: build/<profiles joined by +>\]]:DIR:_files -/' \
'*--profile=[Profiles, lowest precedence first \[default\: those last configured, or devel\]]:A,B:(asan coverage devel gpu-amd gpu-nvidia lto og-debug release tsan ubsan)' \
'*--set=[Any setting or project option; KEY+=VALUE adds to a list. Variables such as CC=clang and CFLAGS=-O2 need no --set.]:KEY=VALUE:(opt-level= debug-info= assertions= c-standard= cxx-standard= warnings= lto= pic= sanitizers= coverage= linker= cpu= shared= static= flags= cppflags= cflags= cxxflags= asflags= ldflags= libs= cc= cxx= ar= objcopy= pkg-config= cmake= libclang= host= build= sysroot= emulator= cc-for-build= cxx-for-build= ar-for-build= cppflags-for-build= cflags-for-build= cxxflags-for-build= ldflags-for-build= gpu-archs= device-opt-level= device-checks= device-debug-info= device-flags= llvm= device-clang= llvm-link= llvm-opt= llvm-llc= nvcc= nvcc-flags= cache= cache-size= pass-env= link-jobs= launcher= launcher-jobs= remote-cache= remote-cache-write= remote-cache-headers= remote-cache-ca= remote-cache-identity= remote-cache-timeout= prefix= exec-prefix= bindir= sbindir= libexecdir= libdir= includedir= oldincludedir= sysconfdir= sharedstatedir= localstatedir= runstatedir= datarootdir= datadir= infodir= localedir= mandir= docdir= htmldir= dvidir= pdfdir= psdir=)' \
'*--prefix=[The installation prefix; --libdir and the other GNU directories work too]:DIR:_files -/' \
'*--host=[The machine to build for; --build and --sysroot work too]:TRIPLE:_default' \
'-C+[The project directory \[default\: the nearest project\]]:DIR:_files -/' \
'-j+[The number of parallel jobs \[default\: one for each core\]]:N:_default' \
'--jobs=[The number of parallel jobs \[default\: one for each core\]]:N:_default' \
'--message-format=[How to report; \`json\` is written to standard output]:FORMAT:(human json)' \
'--trace=[Write a Chrome trace of probes and steps \[default\: trace.json\]]::FILE:_default' \
'-k[Continue after a step fails]' \
'--keep-going[Continue after a step fails]' \
'--no-batch[Compile each probe separately, and cache no result]' \
'--locked[Stop if anything differs from Gantry.lock]' \
'-v[Show each command, and why it runs]' \
'--verbose[Show each command, and why it runs]' \
'-h[Print help]' \
'--help[Print help]' \
&& ret=0
;;
(verify)
_arguments "${_arguments_options[@]}" : \
'-B+[The build directory \[default\: build/<profiles joined by +>\]]:DIR:_files -/' \
'*--profile=[Profiles, lowest precedence first \[default\: those last configured, or devel\]]:A,B:(asan coverage devel gpu-amd gpu-nvidia lto og-debug release tsan ubsan)' \
'*--set=[Any setting or project option; KEY+=VALUE adds to a list. Variables such as CC=clang and CFLAGS=-O2 need no --set.]:KEY=VALUE:(opt-level= debug-info= assertions= c-standard= cxx-standard= warnings= lto= pic= sanitizers= coverage= linker= cpu= shared= static= flags= cppflags= cflags= cxxflags= asflags= ldflags= libs= cc= cxx= ar= objcopy= pkg-config= cmake= libclang= host= build= sysroot= emulator= cc-for-build= cxx-for-build= ar-for-build= cppflags-for-build= cflags-for-build= cxxflags-for-build= ldflags-for-build= gpu-archs= device-opt-level= device-checks= device-debug-info= device-flags= llvm= device-clang= llvm-link= llvm-opt= llvm-llc= nvcc= nvcc-flags= cache= cache-size= pass-env= link-jobs= launcher= launcher-jobs= remote-cache= remote-cache-write= remote-cache-headers= remote-cache-ca= remote-cache-identity= remote-cache-timeout= prefix= exec-prefix= bindir= sbindir= libexecdir= libdir= includedir= oldincludedir= sysconfdir= sharedstatedir= localstatedir= runstatedir= datarootdir= datadir= infodir= localedir= mandir= docdir= htmldir= dvidir= pdfdir= psdir=)' \
'*--prefix=[The installation prefix; --libdir and the other GNU directories work too]:DIR:_files -/' \
'*--host=[The machine to build for; --build and --sysroot work too]:TRIPLE:_default' \
'-C+[The project directory \[default\: the nearest project\]]:DIR:_files -/' \
'-j+[The number of parallel jobs \[default\: one for each core\]]:N:_default' \
'--jobs=[The number of parallel jobs \[default\: one for each core\]]:N:_default' \
'--message-format=[How to report; \`json\` is written to standard output]:FORMAT:(human json)' \
'--trace=[Write a Chrome trace of probes and steps \[default\: trace.json\]]::FILE:_default' \
'-k[Continue after a step fails]' \
'--keep-going[Continue after a step fails]' \
'--no-batch[Compile each probe separately, and cache no result]' \
'--locked[Stop if anything differs from Gantry.lock]' \
'-v[Show each command, and why it runs]' \
'--verbose[Show each command, and why it runs]' \
'-h[Print help]' \
'--help[Print help]' \
'*::targets -- The targets to compare \[default\: every default target\]:_default' \
&& ret=0
;;
(profiles)
_arguments "${_arguments_options[@]}" : \
'-C+[The project directory \[default\: the nearest project\]]:DIR:_files -/' \
'-j+[The number of parallel jobs \[default\: one for each core\]]:N:_default' \
'--jobs=[The number of parallel jobs \[default\: one for each core\]]:N:_default' \
'--message-format=[How to report; \`json\` is written to standard output]:FORMAT:(human json)' \
'--trace=[Write a Chrome trace of probes and steps \[default\: trace.json\]]::FILE:_default' \
'-k[Continue after a step fails]' \
'--keep-going[Continue after a step fails]' \
'--no-batch[Compile each probe separately, and cache no result]' \
'--locked[Stop if anything differs from Gantry.lock]' \
'-v[Show each command, and why it runs]' \
'--verbose[Show each command, and why it runs]' \
'-h[Print help]' \
'--help[Print help]' \
&& ret=0
;;
(remangle)
_arguments "${_arguments_options[@]}" : \
'--variant=[l64-signed_char, l64-unsigned_char, l32-signed_char, l32-unsigned_char, or all]:VARIANT:_default' \
'-o+[The file to write, or with \`--variant all\` the directory]:OUT:_default' \
'--output=[The file to write, or with \`--variant all\` the directory]:OUT:_default' \
'--file-names=[The naming scheme of the files in that directory]:FILE_NAMES:((prefixed\:"remangled-l64-signed_char.libspirv.bc"
suffixed\:"libspirv.l64.signed_char.bc"))' \
'-C+[The project directory \[default\: the nearest project\]]:DIR:_files -/' \
'-j+[The number of parallel jobs \[default\: one for each core\]]:N:_default' \
'--jobs=[The number of parallel jobs \[default\: one for each core\]]:N:_default' \
'--message-format=[How to report; \`json\` is written to standard output]:FORMAT:(human json)' \
'--trace=[Write a Chrome trace of probes and steps \[default\: trace.json\]]::FILE:_default' \
'-k[Continue after a step fails]' \
'--keep-going[Continue after a step fails]' \
'--no-batch[Compile each probe separately, and cache no result]' \
'--locked[Stop if anything differs from Gantry.lock]' \
'-v[Show each command, and why it runs]' \
'--verbose[Show each command, and why it runs]' \
'-h[Print help (see more with '\''--help'\'')]' \
'--help[Print help (see more with '\''--help'\'')]' \
':input -- A bitcode library:_default' \
&& ret=0
;;
(completions)
_arguments "${_arguments_options[@]}" : \
'-C+[The project directory \[default\: the nearest project\]]:DIR:_files -/' \
'-j+[The number of parallel jobs \[default\: one for each core\]]:N:_default' \
'--jobs=[The number of parallel jobs \[default\: one for each core\]]:N:_default' \
'--message-format=[How to report; \`json\` is written to standard output]:FORMAT:(human json)' \
'--trace=[Write a Chrome trace of probes and steps \[default\: trace.json\]]::FILE:_default' \
'-k[Continue after a step fails]' \
'--keep-going[Continue after a step fails]' \
'--no-batch[Compile each probe separately, and cache no result]' \
'--locked[Stop if anything differs from Gantry.lock]' \
'-v[Show each command, and why it runs]' \
'--verbose[Show each command, and why it runs]' \
'-h[Print help]' \
'--help[Print help]' \
':shell -- The shell:(bash zsh fish)' \
&& ret=0
;;
(manpage)
_arguments "${_arguments_options[@]}" : \
'-C+[The project directory \[default\: the nearest project\]]:DIR:_files -/' \
'-j+[The number of parallel jobs \[default\: one for each core\]]:N:_default' \
'--jobs=[The number of parallel jobs \[default\: one for each core\]]:N:_default' \
'--message-format=[How to report; \`json\` is written to standard output]:FORMAT:(human json)' \
'--trace=[Write a Chrome trace of probes and steps \[default\: trace.json\]]::FILE:_default' \
'-k[Continue after a step fails]' \
'--keep-going[Continue after a step fails]' \
'--no-batch[Compile each probe separately, and cache no result]' \
'--locked[Stop if anything differs from Gantry.lock]' \
'-v[Show each command, and why it runs]' \
'--verbose[Show each command, and why it runs]' \
'-h[Print help]' \
'--help[Print help]' \
&& ret=0
;;
(schema)
_arguments "${_arguments_options[@]}" : \
'-C+[The project directory \[default\: the nearest project\]]:DIR:_files -/' \
'-j+[The number of parallel jobs \[default\: one for each core\]]:N:_default' \
'--jobs=[The number of parallel jobs \[default\: one for each core\]]:N:_default' \
'--message-format=[How to report; \`json\` is written to standard output]:FORMAT:(human json)' \
'--trace=[Write a Chrome trace of probes and steps \[default\: trace.json\]]::FILE:_default' \
'-k[Continue after a step fails]' \
'--keep-going[Continue after a step fails]' \
'--no-batch[Compile each probe separately, and cache no result]' \
'--locked[Stop if anything differs from Gantry.lock]' \
'-v[Show each command, and why it runs]' \
'--verbose[Show each command, and why it runs]' \
'-h[Print help (see more with '\''--help'\'')]' \
'--help[Print help (see more with '\''--help'\'')]' \
'::file -- The file that it describes:((manifest\:"Gantry.toml"
profile\:"profiles/NAME.toml"
local\:"Gantry.local.toml"))' \
&& ret=0
;;
        esac
    ;;
esac
}

(( $+functions[_gantry_commands] )) ||
_gantry_commands() {
    local commands; commands=(
'init:Start a project, or write a manifest for existing sources' \
'import:Write Gantry.toml from an Autotools project' \
'configure:Probe, write headers, and save the settings for later commands' \
'build:Configure if needed, then build' \
'test:Build the tests and run them' \
'check:Check the settings for contradictions, without building' \
'explain:Show the origin of a value, or why a target would be rebuilt' \
'graph:Print the steps and their dependencies' \
'clean:Delete the build outputs, and keep the saved settings' \
'cache:Show, trim or clear the cache that build directories share' \
'install:Build the installable targets, and copy them to the prefix' \
'uninstall:Remove the files that \`install\` wrote' \
'package:Write tarballs, .deb and .rpm packages, an SBOM and checksums' \
'lock:Pin the tools, settings, probe results and external sources' \
'verify:Build twice under different conditions, and compare the results' \
'profiles:List the profiles' \
'remangle:Make an OpenCL bitcode library callable from C++' \
'completions:Print the completion script for a shell' \
'manpage:Print the manual page\: \`gantry manpage | man -l -\`' \
'schema:Print a JSON Schema, for an editor or a validator' \
    )
    _describe -t commands 'gantry commands' commands "$@"
}
(( $+functions[_gantry__subcmd__build_commands] )) ||
_gantry__subcmd__build_commands() {
    local commands; commands=()
    _describe -t commands 'gantry build commands' commands "$@"
}
(( $+functions[_gantry__subcmd__cache_commands] )) ||
_gantry__subcmd__cache_commands() {
    local commands; commands=()
    _describe -t commands 'gantry cache commands' commands "$@"
}
(( $+functions[_gantry__subcmd__check_commands] )) ||
_gantry__subcmd__check_commands() {
    local commands; commands=()
    _describe -t commands 'gantry check commands' commands "$@"
}
(( $+functions[_gantry__subcmd__clean_commands] )) ||
_gantry__subcmd__clean_commands() {
    local commands; commands=()
    _describe -t commands 'gantry clean commands' commands "$@"
}
(( $+functions[_gantry__subcmd__completions_commands] )) ||
_gantry__subcmd__completions_commands() {
    local commands; commands=()
    _describe -t commands 'gantry completions commands' commands "$@"
}
(( $+functions[_gantry__subcmd__configure_commands] )) ||
_gantry__subcmd__configure_commands() {
    local commands; commands=()
    _describe -t commands 'gantry configure commands' commands "$@"
}
(( $+functions[_gantry__subcmd__explain_commands] )) ||
_gantry__subcmd__explain_commands() {
    local commands; commands=()
    _describe -t commands 'gantry explain commands' commands "$@"
}
(( $+functions[_gantry__subcmd__graph_commands] )) ||
_gantry__subcmd__graph_commands() {
    local commands; commands=()
    _describe -t commands 'gantry graph commands' commands "$@"
}
(( $+functions[_gantry__subcmd__import_commands] )) ||
_gantry__subcmd__import_commands() {
    local commands; commands=()
    _describe -t commands 'gantry import commands' commands "$@"
}
(( $+functions[_gantry__subcmd__init_commands] )) ||
_gantry__subcmd__init_commands() {
    local commands; commands=()
    _describe -t commands 'gantry init commands' commands "$@"
}
(( $+functions[_gantry__subcmd__install_commands] )) ||
_gantry__subcmd__install_commands() {
    local commands; commands=()
    _describe -t commands 'gantry install commands' commands "$@"
}
(( $+functions[_gantry__subcmd__lock_commands] )) ||
_gantry__subcmd__lock_commands() {
    local commands; commands=()
    _describe -t commands 'gantry lock commands' commands "$@"
}
(( $+functions[_gantry__subcmd__manpage_commands] )) ||
_gantry__subcmd__manpage_commands() {
    local commands; commands=()
    _describe -t commands 'gantry manpage commands' commands "$@"
}
(( $+functions[_gantry__subcmd__package_commands] )) ||
_gantry__subcmd__package_commands() {
    local commands; commands=()
    _describe -t commands 'gantry package commands' commands "$@"
}
(( $+functions[_gantry__subcmd__profiles_commands] )) ||
_gantry__subcmd__profiles_commands() {
    local commands; commands=()
    _describe -t commands 'gantry profiles commands' commands "$@"
}
(( $+functions[_gantry__subcmd__remangle_commands] )) ||
_gantry__subcmd__remangle_commands() {
    local commands; commands=()
    _describe -t commands 'gantry remangle commands' commands "$@"
}
(( $+functions[_gantry__subcmd__schema_commands] )) ||
_gantry__subcmd__schema_commands() {
    local commands; commands=()
    _describe -t commands 'gantry schema commands' commands "$@"
}
(( $+functions[_gantry__subcmd__test_commands] )) ||
_gantry__subcmd__test_commands() {
    local commands; commands=()
    _describe -t commands 'gantry test commands' commands "$@"
}
(( $+functions[_gantry__subcmd__uninstall_commands] )) ||
_gantry__subcmd__uninstall_commands() {
    local commands; commands=()
    _describe -t commands 'gantry uninstall commands' commands "$@"
}
(( $+functions[_gantry__subcmd__verify_commands] )) ||
_gantry__subcmd__verify_commands() {
    local commands; commands=()
    _describe -t commands 'gantry verify commands' commands "$@"
}

if [ "$funcstack[1]" = "_gantry" ]; then
    _gantry "$@"
else
    compdef _gantry gantry
fi
