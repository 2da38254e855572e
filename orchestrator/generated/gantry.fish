# Print an optspec for argparse to handle cmd's options that are independent of any subcommand.
function __fish_gantry_global_optspecs
    string join \n C= j/jobs= k/keep-going no-batch locked v/verbose message-format= trace= h/help V/version
end

function __fish_gantry_needs_command
    # Figure out if the current invocation already has a command.
    set -l cmd (commandline -opc)
    set -e cmd[1]
    argparse -s (__fish_gantry_global_optspecs) -- $cmd 2>/dev/null
    or return
    if set -q argv[1]
        # Also print the command, so this can be used to figure out what it is.
        echo $argv[1]
        return 1
    end
    return 0
end

function __fish_gantry_using_subcommand
    set -l cmd (__fish_gantry_needs_command)
    test -z "$cmd"
    and return 1
    contains -- $cmd[1] $argv
end

complete -c gantry -n "__fish_gantry_needs_command" -s C -d 'The project\'s folder [default: the nearest with a Gantry.toml]' -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_needs_command" -s j -l jobs -d 'How many processes to run at once [default: one for each core]' -r
complete -c gantry -n "__fish_gantry_needs_command" -l message-format -d 'With `json`, report on standard output, one object a line' -r -f -a "human\t''
json\t''"
complete -c gantry -n "__fish_gantry_needs_command" -l trace -d 'Write a Chrome trace of probes and steps [default: trace.json]' -r
complete -c gantry -n "__fish_gantry_needs_command" -s k -l keep-going -d 'After a step fails, go on with those that do not need it'
complete -c gantry -n "__fish_gantry_needs_command" -l no-batch -d 'Compile each probe alone and cache none, to check the batched answers'
complete -c gantry -n "__fish_gantry_needs_command" -l locked -d 'Stop if the tools, settings, probe answers or outside sources differ from Gantry.lock'
complete -c gantry -n "__fish_gantry_needs_command" -s v -l verbose -d 'Show each command, and why it runs'
complete -c gantry -n "__fish_gantry_needs_command" -s h -l help -d 'Print help'
complete -c gantry -n "__fish_gantry_needs_command" -s V -l version -d 'Print version'
complete -c gantry -n "__fish_gantry_needs_command" -f -a "configure" -d 'Check the settings, probe, write headers, and keep the settings for later commands'
complete -c gantry -n "__fish_gantry_needs_command" -f -a "build" -d 'Configure if needed, then build'
complete -c gantry -n "__fish_gantry_needs_command" -f -a "test" -d 'Build the tests and run them'
complete -c gantry -n "__fish_gantry_needs_command" -f -a "check" -d 'Refuse or pass the settings, and build nothing'
complete -c gantry -n "__fish_gantry_needs_command" -f -a "explain" -d 'Say why a setting, flag or macro has its value, or why a target would be rebuilt'
complete -c gantry -n "__fish_gantry_needs_command" -f -a "graph" -d 'Print the steps and what each waits for'
complete -c gantry -n "__fish_gantry_needs_command" -f -a "clean" -d 'Delete what Gantry made in the build folder, and keep the saved settings'
complete -c gantry -n "__fish_gantry_needs_command" -f -a "cache" -d 'Show, trim or empty the cache that build folders share'
complete -c gantry -n "__fish_gantry_needs_command" -f -a "install" -d 'Build what is to be installed, and copy it to the prefix'
complete -c gantry -n "__fish_gantry_needs_command" -f -a "uninstall" -d 'Remove what `install` wrote'
complete -c gantry -n "__fish_gantry_needs_command" -f -a "package" -d 'Write tarballs, .deb and .rpm packages, an SBOM and checksums'
complete -c gantry -n "__fish_gantry_needs_command" -f -a "lock" -d 'Record the tools, settings, probe answers and outside sources in Gantry.lock'
complete -c gantry -n "__fish_gantry_needs_command" -f -a "verify" -d 'Build twice under different conditions, and compare the results'
complete -c gantry -n "__fish_gantry_needs_command" -f -a "import" -d 'Write Gantry.toml from an Autotools project'
complete -c gantry -n "__fish_gantry_needs_command" -f -a "profiles" -d 'List the profiles'
complete -c gantry -n "__fish_gantry_needs_command" -f -a "remangle" -d 'Make an OpenCL bitcode library callable from C++, for each width of long and sign of char'
complete -c gantry -n "__fish_gantry_needs_command" -f -a "completions" -d 'Print the completion script for a shell'
complete -c gantry -n "__fish_gantry_needs_command" -f -a "manpage" -d 'Print the manual page: `gantry manpage | man -l -`'
complete -c gantry -n "__fish_gantry_needs_command" -f -a "schema" -d 'Print a JSON Schema, for an editor or a validator'
complete -c gantry -n "__fish_gantry_using_subcommand configure" -s B -d 'The build folder [default: build/<profiles joined by +>]' -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand configure" -l profile -d 'Profiles, weakest first [default: those last configured, or devel]' -r -f -a "asan\t''
coverage\t''
devel\t''
gpu-amd\t''
gpu-nvidia\t''
lto\t''
og-debug\t''
release\t''
tsan\t''
ubsan\t''"
complete -c gantry -n "__fish_gantry_using_subcommand configure" -l set -d 'Any setting or project option; KEY+=VALUE adds to a list. Variables such as CC=clang and CFLAGS=-O2 need no --set.' -r -f -a "opt-level=\t''
debug-info=\t''
assertions=\t''
c-standard=\t''
cxx-standard=\t''
warnings=\t''
lto=\t''
pic=\t''
sanitizers=\t''
coverage=\t''
linker=\t''
cpu=\t''
shared=\t''
static=\t''
flags=\t''
cppflags=\t''
cflags=\t''
cxxflags=\t''
asflags=\t''
ldflags=\t''
libs=\t''
cc=\t''
cxx=\t''
ar=\t''
objcopy=\t''
pkg-config=\t''
cmake=\t''
libclang=\t''
host=\t''
build=\t''
sysroot=\t''
emulator=\t''
cc-for-build=\t''
cxx-for-build=\t''
ar-for-build=\t''
cppflags-for-build=\t''
cflags-for-build=\t''
cxxflags-for-build=\t''
ldflags-for-build=\t''
gpu-archs=\t''
device-opt-level=\t''
device-debug=\t''
device-debug-info=\t''
device-flags=\t''
llvm=\t''
device-clang=\t''
llvm-link=\t''
llvm-opt=\t''
llvm-llc=\t''
nvcc=\t''
nvcc-flags=\t''
cache=\t''
cache-size=\t''
link-jobs=\t''
prefix=\t''
exec-prefix=\t''
bindir=\t''
sbindir=\t''
libexecdir=\t''
libdir=\t''
includedir=\t''
oldincludedir=\t''
sysconfdir=\t''
sharedstatedir=\t''
localstatedir=\t''
runstatedir=\t''
datarootdir=\t''
datadir=\t''
infodir=\t''
localedir=\t''
mandir=\t''
docdir=\t''
htmldir=\t''
dvidir=\t''
pdfdir=\t''
psdir=\t''"
complete -c gantry -n "__fish_gantry_using_subcommand configure" -l prefix -d 'Where to install; --libdir and the other GNU folders work too' -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand configure" -l host -d 'The machine to build for; --build and --sysroot work too' -r
complete -c gantry -n "__fish_gantry_using_subcommand configure" -l build -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand configure" -l sysroot -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand configure" -l exec-prefix -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand configure" -l bindir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand configure" -l sbindir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand configure" -l libexecdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand configure" -l libdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand configure" -l includedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand configure" -l oldincludedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand configure" -l sysconfdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand configure" -l sharedstatedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand configure" -l localstatedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand configure" -l runstatedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand configure" -l datarootdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand configure" -l datadir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand configure" -l infodir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand configure" -l localedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand configure" -l mandir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand configure" -l docdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand configure" -l htmldir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand configure" -l dvidir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand configure" -l pdfdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand configure" -l psdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand configure" -s C -d 'The project\'s folder [default: the nearest with a Gantry.toml]' -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand configure" -s j -l jobs -d 'How many processes to run at once [default: one for each core]' -r
complete -c gantry -n "__fish_gantry_using_subcommand configure" -l message-format -d 'With `json`, report on standard output, one object a line' -r -f -a "human\t''
json\t''"
complete -c gantry -n "__fish_gantry_using_subcommand configure" -l trace -d 'Write a Chrome trace of probes and steps [default: trace.json]' -r
complete -c gantry -n "__fish_gantry_using_subcommand configure" -s h -l help -d 'Print help, with every setting and the project\'s own options'
complete -c gantry -n "__fish_gantry_using_subcommand configure" -s k -l keep-going -d 'After a step fails, go on with those that do not need it'
complete -c gantry -n "__fish_gantry_using_subcommand configure" -l no-batch -d 'Compile each probe alone and cache none, to check the batched answers'
complete -c gantry -n "__fish_gantry_using_subcommand configure" -l locked -d 'Stop if the tools, settings, probe answers or outside sources differ from Gantry.lock'
complete -c gantry -n "__fish_gantry_using_subcommand configure" -s v -l verbose -d 'Show each command, and why it runs'
complete -c gantry -n "__fish_gantry_using_subcommand build" -s B -d 'The build folder [default: build/<profiles joined by +>]' -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand build" -l profile -d 'Profiles, weakest first [default: those last configured, or devel]' -r -f -a "asan\t''
coverage\t''
devel\t''
gpu-amd\t''
gpu-nvidia\t''
lto\t''
og-debug\t''
release\t''
tsan\t''
ubsan\t''"
complete -c gantry -n "__fish_gantry_using_subcommand build" -l set -d 'Any setting or project option; KEY+=VALUE adds to a list. Variables such as CC=clang and CFLAGS=-O2 need no --set.' -r -f -a "opt-level=\t''
debug-info=\t''
assertions=\t''
c-standard=\t''
cxx-standard=\t''
warnings=\t''
lto=\t''
pic=\t''
sanitizers=\t''
coverage=\t''
linker=\t''
cpu=\t''
shared=\t''
static=\t''
flags=\t''
cppflags=\t''
cflags=\t''
cxxflags=\t''
asflags=\t''
ldflags=\t''
libs=\t''
cc=\t''
cxx=\t''
ar=\t''
objcopy=\t''
pkg-config=\t''
cmake=\t''
libclang=\t''
host=\t''
build=\t''
sysroot=\t''
emulator=\t''
cc-for-build=\t''
cxx-for-build=\t''
ar-for-build=\t''
cppflags-for-build=\t''
cflags-for-build=\t''
cxxflags-for-build=\t''
ldflags-for-build=\t''
gpu-archs=\t''
device-opt-level=\t''
device-debug=\t''
device-debug-info=\t''
device-flags=\t''
llvm=\t''
device-clang=\t''
llvm-link=\t''
llvm-opt=\t''
llvm-llc=\t''
nvcc=\t''
nvcc-flags=\t''
cache=\t''
cache-size=\t''
link-jobs=\t''
prefix=\t''
exec-prefix=\t''
bindir=\t''
sbindir=\t''
libexecdir=\t''
libdir=\t''
includedir=\t''
oldincludedir=\t''
sysconfdir=\t''
sharedstatedir=\t''
localstatedir=\t''
runstatedir=\t''
datarootdir=\t''
datadir=\t''
infodir=\t''
localedir=\t''
mandir=\t''
docdir=\t''
htmldir=\t''
dvidir=\t''
pdfdir=\t''
psdir=\t''"
complete -c gantry -n "__fish_gantry_using_subcommand build" -l prefix -d 'Where to install; --libdir and the other GNU folders work too' -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand build" -l host -d 'The machine to build for; --build and --sysroot work too' -r
complete -c gantry -n "__fish_gantry_using_subcommand build" -l build -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand build" -l sysroot -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand build" -l exec-prefix -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand build" -l bindir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand build" -l sbindir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand build" -l libexecdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand build" -l libdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand build" -l includedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand build" -l oldincludedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand build" -l sysconfdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand build" -l sharedstatedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand build" -l localstatedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand build" -l runstatedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand build" -l datarootdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand build" -l datadir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand build" -l infodir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand build" -l localedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand build" -l mandir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand build" -l docdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand build" -l htmldir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand build" -l dvidir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand build" -l pdfdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand build" -l psdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand build" -s C -d 'The project\'s folder [default: the nearest with a Gantry.toml]' -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand build" -s j -l jobs -d 'How many processes to run at once [default: one for each core]' -r
complete -c gantry -n "__fish_gantry_using_subcommand build" -l message-format -d 'With `json`, report on standard output, one object a line' -r -f -a "human\t''
json\t''"
complete -c gantry -n "__fish_gantry_using_subcommand build" -l trace -d 'Write a Chrome trace of probes and steps [default: trace.json]' -r
complete -c gantry -n "__fish_gantry_using_subcommand build" -s k -l keep-going -d 'After a step fails, go on with those that do not need it'
complete -c gantry -n "__fish_gantry_using_subcommand build" -l no-batch -d 'Compile each probe alone and cache none, to check the batched answers'
complete -c gantry -n "__fish_gantry_using_subcommand build" -l locked -d 'Stop if the tools, settings, probe answers or outside sources differ from Gantry.lock'
complete -c gantry -n "__fish_gantry_using_subcommand build" -s v -l verbose -d 'Show each command, and why it runs'
complete -c gantry -n "__fish_gantry_using_subcommand build" -s h -l help -d 'Print help'
complete -c gantry -n "__fish_gantry_using_subcommand test" -l timeout -d 'The time limit of tests that set none' -r
complete -c gantry -n "__fish_gantry_using_subcommand test" -l junit -d 'Where to write the JUnit report [default: tests/junit.xml in the build folder]' -r
complete -c gantry -n "__fish_gantry_using_subcommand test" -s B -d 'The build folder [default: build/<profiles joined by +>]' -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand test" -l profile -d 'Profiles, weakest first [default: those last configured, or devel]' -r -f -a "asan\t''
coverage\t''
devel\t''
gpu-amd\t''
gpu-nvidia\t''
lto\t''
og-debug\t''
release\t''
tsan\t''
ubsan\t''"
complete -c gantry -n "__fish_gantry_using_subcommand test" -l set -d 'Any setting or project option; KEY+=VALUE adds to a list. Variables such as CC=clang and CFLAGS=-O2 need no --set.' -r -f -a "opt-level=\t''
debug-info=\t''
assertions=\t''
c-standard=\t''
cxx-standard=\t''
warnings=\t''
lto=\t''
pic=\t''
sanitizers=\t''
coverage=\t''
linker=\t''
cpu=\t''
shared=\t''
static=\t''
flags=\t''
cppflags=\t''
cflags=\t''
cxxflags=\t''
asflags=\t''
ldflags=\t''
libs=\t''
cc=\t''
cxx=\t''
ar=\t''
objcopy=\t''
pkg-config=\t''
cmake=\t''
libclang=\t''
host=\t''
build=\t''
sysroot=\t''
emulator=\t''
cc-for-build=\t''
cxx-for-build=\t''
ar-for-build=\t''
cppflags-for-build=\t''
cflags-for-build=\t''
cxxflags-for-build=\t''
ldflags-for-build=\t''
gpu-archs=\t''
device-opt-level=\t''
device-debug=\t''
device-debug-info=\t''
device-flags=\t''
llvm=\t''
device-clang=\t''
llvm-link=\t''
llvm-opt=\t''
llvm-llc=\t''
nvcc=\t''
nvcc-flags=\t''
cache=\t''
cache-size=\t''
link-jobs=\t''
prefix=\t''
exec-prefix=\t''
bindir=\t''
sbindir=\t''
libexecdir=\t''
libdir=\t''
includedir=\t''
oldincludedir=\t''
sysconfdir=\t''
sharedstatedir=\t''
localstatedir=\t''
runstatedir=\t''
datarootdir=\t''
datadir=\t''
infodir=\t''
localedir=\t''
mandir=\t''
docdir=\t''
htmldir=\t''
dvidir=\t''
pdfdir=\t''
psdir=\t''"
complete -c gantry -n "__fish_gantry_using_subcommand test" -l prefix -d 'Where to install; --libdir and the other GNU folders work too' -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand test" -l host -d 'The machine to build for; --build and --sysroot work too' -r
complete -c gantry -n "__fish_gantry_using_subcommand test" -l build -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand test" -l sysroot -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand test" -l exec-prefix -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand test" -l bindir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand test" -l sbindir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand test" -l libexecdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand test" -l libdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand test" -l includedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand test" -l oldincludedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand test" -l sysconfdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand test" -l sharedstatedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand test" -l localstatedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand test" -l runstatedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand test" -l datarootdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand test" -l datadir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand test" -l infodir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand test" -l localedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand test" -l mandir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand test" -l docdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand test" -l htmldir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand test" -l dvidir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand test" -l pdfdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand test" -l psdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand test" -s C -d 'The project\'s folder [default: the nearest with a Gantry.toml]' -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand test" -s j -l jobs -d 'How many processes to run at once [default: one for each core]' -r
complete -c gantry -n "__fish_gantry_using_subcommand test" -l message-format -d 'With `json`, report on standard output, one object a line' -r -f -a "human\t''
json\t''"
complete -c gantry -n "__fish_gantry_using_subcommand test" -l trace -d 'Write a Chrome trace of probes and steps [default: trace.json]' -r
complete -c gantry -n "__fish_gantry_using_subcommand test" -l list -d 'Print the tests\' names, and build nothing'
complete -c gantry -n "__fish_gantry_using_subcommand test" -s k -l keep-going -d 'After a step fails, go on with those that do not need it'
complete -c gantry -n "__fish_gantry_using_subcommand test" -l no-batch -d 'Compile each probe alone and cache none, to check the batched answers'
complete -c gantry -n "__fish_gantry_using_subcommand test" -l locked -d 'Stop if the tools, settings, probe answers or outside sources differ from Gantry.lock'
complete -c gantry -n "__fish_gantry_using_subcommand test" -s v -l verbose -d 'Show each command, and why it runs'
complete -c gantry -n "__fish_gantry_using_subcommand test" -s h -l help -d 'Print help'
complete -c gantry -n "__fish_gantry_using_subcommand check" -s B -d 'The build folder [default: build/<profiles joined by +>]' -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand check" -l profile -d 'Profiles, weakest first [default: those last configured, or devel]' -r -f -a "asan\t''
coverage\t''
devel\t''
gpu-amd\t''
gpu-nvidia\t''
lto\t''
og-debug\t''
release\t''
tsan\t''
ubsan\t''"
complete -c gantry -n "__fish_gantry_using_subcommand check" -l set -d 'Any setting or project option; KEY+=VALUE adds to a list. Variables such as CC=clang and CFLAGS=-O2 need no --set.' -r -f -a "opt-level=\t''
debug-info=\t''
assertions=\t''
c-standard=\t''
cxx-standard=\t''
warnings=\t''
lto=\t''
pic=\t''
sanitizers=\t''
coverage=\t''
linker=\t''
cpu=\t''
shared=\t''
static=\t''
flags=\t''
cppflags=\t''
cflags=\t''
cxxflags=\t''
asflags=\t''
ldflags=\t''
libs=\t''
cc=\t''
cxx=\t''
ar=\t''
objcopy=\t''
pkg-config=\t''
cmake=\t''
libclang=\t''
host=\t''
build=\t''
sysroot=\t''
emulator=\t''
cc-for-build=\t''
cxx-for-build=\t''
ar-for-build=\t''
cppflags-for-build=\t''
cflags-for-build=\t''
cxxflags-for-build=\t''
ldflags-for-build=\t''
gpu-archs=\t''
device-opt-level=\t''
device-debug=\t''
device-debug-info=\t''
device-flags=\t''
llvm=\t''
device-clang=\t''
llvm-link=\t''
llvm-opt=\t''
llvm-llc=\t''
nvcc=\t''
nvcc-flags=\t''
cache=\t''
cache-size=\t''
link-jobs=\t''
prefix=\t''
exec-prefix=\t''
bindir=\t''
sbindir=\t''
libexecdir=\t''
libdir=\t''
includedir=\t''
oldincludedir=\t''
sysconfdir=\t''
sharedstatedir=\t''
localstatedir=\t''
runstatedir=\t''
datarootdir=\t''
datadir=\t''
infodir=\t''
localedir=\t''
mandir=\t''
docdir=\t''
htmldir=\t''
dvidir=\t''
pdfdir=\t''
psdir=\t''"
complete -c gantry -n "__fish_gantry_using_subcommand check" -l prefix -d 'Where to install; --libdir and the other GNU folders work too' -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand check" -l host -d 'The machine to build for; --build and --sysroot work too' -r
complete -c gantry -n "__fish_gantry_using_subcommand check" -l build -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand check" -l sysroot -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand check" -l exec-prefix -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand check" -l bindir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand check" -l sbindir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand check" -l libexecdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand check" -l libdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand check" -l includedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand check" -l oldincludedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand check" -l sysconfdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand check" -l sharedstatedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand check" -l localstatedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand check" -l runstatedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand check" -l datarootdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand check" -l datadir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand check" -l infodir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand check" -l localedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand check" -l mandir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand check" -l docdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand check" -l htmldir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand check" -l dvidir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand check" -l pdfdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand check" -l psdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand check" -s C -d 'The project\'s folder [default: the nearest with a Gantry.toml]' -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand check" -s j -l jobs -d 'How many processes to run at once [default: one for each core]' -r
complete -c gantry -n "__fish_gantry_using_subcommand check" -l message-format -d 'With `json`, report on standard output, one object a line' -r -f -a "human\t''
json\t''"
complete -c gantry -n "__fish_gantry_using_subcommand check" -l trace -d 'Write a Chrome trace of probes and steps [default: trace.json]' -r
complete -c gantry -n "__fish_gantry_using_subcommand check" -s k -l keep-going -d 'After a step fails, go on with those that do not need it'
complete -c gantry -n "__fish_gantry_using_subcommand check" -l no-batch -d 'Compile each probe alone and cache none, to check the batched answers'
complete -c gantry -n "__fish_gantry_using_subcommand check" -l locked -d 'Stop if the tools, settings, probe answers or outside sources differ from Gantry.lock'
complete -c gantry -n "__fish_gantry_using_subcommand check" -s v -l verbose -d 'Show each command, and why it runs'
complete -c gantry -n "__fish_gantry_using_subcommand check" -s h -l help -d 'Print help'
complete -c gantry -n "__fish_gantry_using_subcommand explain" -s B -d 'The build folder [default: build/<profiles joined by +>]' -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand explain" -l profile -d 'Profiles, weakest first [default: those last configured, or devel]' -r -f -a "asan\t''
coverage\t''
devel\t''
gpu-amd\t''
gpu-nvidia\t''
lto\t''
og-debug\t''
release\t''
tsan\t''
ubsan\t''"
complete -c gantry -n "__fish_gantry_using_subcommand explain" -l set -d 'Any setting or project option; KEY+=VALUE adds to a list. Variables such as CC=clang and CFLAGS=-O2 need no --set.' -r -f -a "opt-level=\t''
debug-info=\t''
assertions=\t''
c-standard=\t''
cxx-standard=\t''
warnings=\t''
lto=\t''
pic=\t''
sanitizers=\t''
coverage=\t''
linker=\t''
cpu=\t''
shared=\t''
static=\t''
flags=\t''
cppflags=\t''
cflags=\t''
cxxflags=\t''
asflags=\t''
ldflags=\t''
libs=\t''
cc=\t''
cxx=\t''
ar=\t''
objcopy=\t''
pkg-config=\t''
cmake=\t''
libclang=\t''
host=\t''
build=\t''
sysroot=\t''
emulator=\t''
cc-for-build=\t''
cxx-for-build=\t''
ar-for-build=\t''
cppflags-for-build=\t''
cflags-for-build=\t''
cxxflags-for-build=\t''
ldflags-for-build=\t''
gpu-archs=\t''
device-opt-level=\t''
device-debug=\t''
device-debug-info=\t''
device-flags=\t''
llvm=\t''
device-clang=\t''
llvm-link=\t''
llvm-opt=\t''
llvm-llc=\t''
nvcc=\t''
nvcc-flags=\t''
cache=\t''
cache-size=\t''
link-jobs=\t''
prefix=\t''
exec-prefix=\t''
bindir=\t''
sbindir=\t''
libexecdir=\t''
libdir=\t''
includedir=\t''
oldincludedir=\t''
sysconfdir=\t''
sharedstatedir=\t''
localstatedir=\t''
runstatedir=\t''
datarootdir=\t''
datadir=\t''
infodir=\t''
localedir=\t''
mandir=\t''
docdir=\t''
htmldir=\t''
dvidir=\t''
pdfdir=\t''
psdir=\t''"
complete -c gantry -n "__fish_gantry_using_subcommand explain" -l prefix -d 'Where to install; --libdir and the other GNU folders work too' -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand explain" -l host -d 'The machine to build for; --build and --sysroot work too' -r
complete -c gantry -n "__fish_gantry_using_subcommand explain" -l build -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand explain" -l sysroot -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand explain" -l exec-prefix -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand explain" -l bindir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand explain" -l sbindir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand explain" -l libexecdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand explain" -l libdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand explain" -l includedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand explain" -l oldincludedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand explain" -l sysconfdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand explain" -l sharedstatedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand explain" -l localstatedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand explain" -l runstatedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand explain" -l datarootdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand explain" -l datadir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand explain" -l infodir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand explain" -l localedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand explain" -l mandir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand explain" -l docdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand explain" -l htmldir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand explain" -l dvidir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand explain" -l pdfdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand explain" -l psdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand explain" -s C -d 'The project\'s folder [default: the nearest with a Gantry.toml]' -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand explain" -s j -l jobs -d 'How many processes to run at once [default: one for each core]' -r
complete -c gantry -n "__fish_gantry_using_subcommand explain" -l message-format -d 'With `json`, report on standard output, one object a line' -r -f -a "human\t''
json\t''"
complete -c gantry -n "__fish_gantry_using_subcommand explain" -l trace -d 'Write a Chrome trace of probes and steps [default: trace.json]' -r
complete -c gantry -n "__fish_gantry_using_subcommand explain" -s k -l keep-going -d 'After a step fails, go on with those that do not need it'
complete -c gantry -n "__fish_gantry_using_subcommand explain" -l no-batch -d 'Compile each probe alone and cache none, to check the batched answers'
complete -c gantry -n "__fish_gantry_using_subcommand explain" -l locked -d 'Stop if the tools, settings, probe answers or outside sources differ from Gantry.lock'
complete -c gantry -n "__fish_gantry_using_subcommand explain" -s v -l verbose -d 'Show each command, and why it runs'
complete -c gantry -n "__fish_gantry_using_subcommand explain" -s h -l help -d 'Print help'
complete -c gantry -n "__fish_gantry_using_subcommand graph" -l format -d 'How to write them' -r -f -a "dot\t'For Graphviz'
json\t''"
complete -c gantry -n "__fish_gantry_using_subcommand graph" -s B -d 'The build folder [default: build/<profiles joined by +>]' -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand graph" -l profile -d 'Profiles, weakest first [default: those last configured, or devel]' -r -f -a "asan\t''
coverage\t''
devel\t''
gpu-amd\t''
gpu-nvidia\t''
lto\t''
og-debug\t''
release\t''
tsan\t''
ubsan\t''"
complete -c gantry -n "__fish_gantry_using_subcommand graph" -l set -d 'Any setting or project option; KEY+=VALUE adds to a list. Variables such as CC=clang and CFLAGS=-O2 need no --set.' -r -f -a "opt-level=\t''
debug-info=\t''
assertions=\t''
c-standard=\t''
cxx-standard=\t''
warnings=\t''
lto=\t''
pic=\t''
sanitizers=\t''
coverage=\t''
linker=\t''
cpu=\t''
shared=\t''
static=\t''
flags=\t''
cppflags=\t''
cflags=\t''
cxxflags=\t''
asflags=\t''
ldflags=\t''
libs=\t''
cc=\t''
cxx=\t''
ar=\t''
objcopy=\t''
pkg-config=\t''
cmake=\t''
libclang=\t''
host=\t''
build=\t''
sysroot=\t''
emulator=\t''
cc-for-build=\t''
cxx-for-build=\t''
ar-for-build=\t''
cppflags-for-build=\t''
cflags-for-build=\t''
cxxflags-for-build=\t''
ldflags-for-build=\t''
gpu-archs=\t''
device-opt-level=\t''
device-debug=\t''
device-debug-info=\t''
device-flags=\t''
llvm=\t''
device-clang=\t''
llvm-link=\t''
llvm-opt=\t''
llvm-llc=\t''
nvcc=\t''
nvcc-flags=\t''
cache=\t''
cache-size=\t''
link-jobs=\t''
prefix=\t''
exec-prefix=\t''
bindir=\t''
sbindir=\t''
libexecdir=\t''
libdir=\t''
includedir=\t''
oldincludedir=\t''
sysconfdir=\t''
sharedstatedir=\t''
localstatedir=\t''
runstatedir=\t''
datarootdir=\t''
datadir=\t''
infodir=\t''
localedir=\t''
mandir=\t''
docdir=\t''
htmldir=\t''
dvidir=\t''
pdfdir=\t''
psdir=\t''"
complete -c gantry -n "__fish_gantry_using_subcommand graph" -l prefix -d 'Where to install; --libdir and the other GNU folders work too' -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand graph" -l host -d 'The machine to build for; --build and --sysroot work too' -r
complete -c gantry -n "__fish_gantry_using_subcommand graph" -l build -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand graph" -l sysroot -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand graph" -l exec-prefix -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand graph" -l bindir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand graph" -l sbindir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand graph" -l libexecdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand graph" -l libdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand graph" -l includedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand graph" -l oldincludedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand graph" -l sysconfdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand graph" -l sharedstatedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand graph" -l localstatedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand graph" -l runstatedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand graph" -l datarootdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand graph" -l datadir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand graph" -l infodir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand graph" -l localedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand graph" -l mandir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand graph" -l docdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand graph" -l htmldir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand graph" -l dvidir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand graph" -l pdfdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand graph" -l psdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand graph" -s C -d 'The project\'s folder [default: the nearest with a Gantry.toml]' -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand graph" -s j -l jobs -d 'How many processes to run at once [default: one for each core]' -r
complete -c gantry -n "__fish_gantry_using_subcommand graph" -l message-format -d 'With `json`, report on standard output, one object a line' -r -f -a "human\t''
json\t''"
complete -c gantry -n "__fish_gantry_using_subcommand graph" -l trace -d 'Write a Chrome trace of probes and steps [default: trace.json]' -r
complete -c gantry -n "__fish_gantry_using_subcommand graph" -s k -l keep-going -d 'After a step fails, go on with those that do not need it'
complete -c gantry -n "__fish_gantry_using_subcommand graph" -l no-batch -d 'Compile each probe alone and cache none, to check the batched answers'
complete -c gantry -n "__fish_gantry_using_subcommand graph" -l locked -d 'Stop if the tools, settings, probe answers or outside sources differ from Gantry.lock'
complete -c gantry -n "__fish_gantry_using_subcommand graph" -s v -l verbose -d 'Show each command, and why it runs'
complete -c gantry -n "__fish_gantry_using_subcommand graph" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c gantry -n "__fish_gantry_using_subcommand clean" -s B -d 'The build folder [default: build/<profiles joined by +>]' -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand clean" -l profile -d 'Profiles, weakest first [default: those last configured, or devel]' -r -f -a "asan\t''
coverage\t''
devel\t''
gpu-amd\t''
gpu-nvidia\t''
lto\t''
og-debug\t''
release\t''
tsan\t''
ubsan\t''"
complete -c gantry -n "__fish_gantry_using_subcommand clean" -l set -d 'Any setting or project option; KEY+=VALUE adds to a list. Variables such as CC=clang and CFLAGS=-O2 need no --set.' -r -f -a "opt-level=\t''
debug-info=\t''
assertions=\t''
c-standard=\t''
cxx-standard=\t''
warnings=\t''
lto=\t''
pic=\t''
sanitizers=\t''
coverage=\t''
linker=\t''
cpu=\t''
shared=\t''
static=\t''
flags=\t''
cppflags=\t''
cflags=\t''
cxxflags=\t''
asflags=\t''
ldflags=\t''
libs=\t''
cc=\t''
cxx=\t''
ar=\t''
objcopy=\t''
pkg-config=\t''
cmake=\t''
libclang=\t''
host=\t''
build=\t''
sysroot=\t''
emulator=\t''
cc-for-build=\t''
cxx-for-build=\t''
ar-for-build=\t''
cppflags-for-build=\t''
cflags-for-build=\t''
cxxflags-for-build=\t''
ldflags-for-build=\t''
gpu-archs=\t''
device-opt-level=\t''
device-debug=\t''
device-debug-info=\t''
device-flags=\t''
llvm=\t''
device-clang=\t''
llvm-link=\t''
llvm-opt=\t''
llvm-llc=\t''
nvcc=\t''
nvcc-flags=\t''
cache=\t''
cache-size=\t''
link-jobs=\t''
prefix=\t''
exec-prefix=\t''
bindir=\t''
sbindir=\t''
libexecdir=\t''
libdir=\t''
includedir=\t''
oldincludedir=\t''
sysconfdir=\t''
sharedstatedir=\t''
localstatedir=\t''
runstatedir=\t''
datarootdir=\t''
datadir=\t''
infodir=\t''
localedir=\t''
mandir=\t''
docdir=\t''
htmldir=\t''
dvidir=\t''
pdfdir=\t''
psdir=\t''"
complete -c gantry -n "__fish_gantry_using_subcommand clean" -l prefix -d 'Where to install; --libdir and the other GNU folders work too' -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand clean" -l host -d 'The machine to build for; --build and --sysroot work too' -r
complete -c gantry -n "__fish_gantry_using_subcommand clean" -l build -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand clean" -l sysroot -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand clean" -l exec-prefix -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand clean" -l bindir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand clean" -l sbindir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand clean" -l libexecdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand clean" -l libdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand clean" -l includedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand clean" -l oldincludedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand clean" -l sysconfdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand clean" -l sharedstatedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand clean" -l localstatedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand clean" -l runstatedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand clean" -l datarootdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand clean" -l datadir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand clean" -l infodir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand clean" -l localedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand clean" -l mandir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand clean" -l docdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand clean" -l htmldir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand clean" -l dvidir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand clean" -l pdfdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand clean" -l psdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand clean" -s C -d 'The project\'s folder [default: the nearest with a Gantry.toml]' -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand clean" -s j -l jobs -d 'How many processes to run at once [default: one for each core]' -r
complete -c gantry -n "__fish_gantry_using_subcommand clean" -l message-format -d 'With `json`, report on standard output, one object a line' -r -f -a "human\t''
json\t''"
complete -c gantry -n "__fish_gantry_using_subcommand clean" -l trace -d 'Write a Chrome trace of probes and steps [default: trace.json]' -r
complete -c gantry -n "__fish_gantry_using_subcommand clean" -s k -l keep-going -d 'After a step fails, go on with those that do not need it'
complete -c gantry -n "__fish_gantry_using_subcommand clean" -l no-batch -d 'Compile each probe alone and cache none, to check the batched answers'
complete -c gantry -n "__fish_gantry_using_subcommand clean" -l locked -d 'Stop if the tools, settings, probe answers or outside sources differ from Gantry.lock'
complete -c gantry -n "__fish_gantry_using_subcommand clean" -s v -l verbose -d 'Show each command, and why it runs'
complete -c gantry -n "__fish_gantry_using_subcommand clean" -s h -l help -d 'Print help'
complete -c gantry -n "__fish_gantry_using_subcommand cache" -s B -d 'The build folder [default: build/<profiles joined by +>]' -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand cache" -l profile -d 'Profiles, weakest first [default: those last configured, or devel]' -r -f -a "asan\t''
coverage\t''
devel\t''
gpu-amd\t''
gpu-nvidia\t''
lto\t''
og-debug\t''
release\t''
tsan\t''
ubsan\t''"
complete -c gantry -n "__fish_gantry_using_subcommand cache" -l set -d 'Any setting or project option; KEY+=VALUE adds to a list. Variables such as CC=clang and CFLAGS=-O2 need no --set.' -r -f -a "opt-level=\t''
debug-info=\t''
assertions=\t''
c-standard=\t''
cxx-standard=\t''
warnings=\t''
lto=\t''
pic=\t''
sanitizers=\t''
coverage=\t''
linker=\t''
cpu=\t''
shared=\t''
static=\t''
flags=\t''
cppflags=\t''
cflags=\t''
cxxflags=\t''
asflags=\t''
ldflags=\t''
libs=\t''
cc=\t''
cxx=\t''
ar=\t''
objcopy=\t''
pkg-config=\t''
cmake=\t''
libclang=\t''
host=\t''
build=\t''
sysroot=\t''
emulator=\t''
cc-for-build=\t''
cxx-for-build=\t''
ar-for-build=\t''
cppflags-for-build=\t''
cflags-for-build=\t''
cxxflags-for-build=\t''
ldflags-for-build=\t''
gpu-archs=\t''
device-opt-level=\t''
device-debug=\t''
device-debug-info=\t''
device-flags=\t''
llvm=\t''
device-clang=\t''
llvm-link=\t''
llvm-opt=\t''
llvm-llc=\t''
nvcc=\t''
nvcc-flags=\t''
cache=\t''
cache-size=\t''
link-jobs=\t''
prefix=\t''
exec-prefix=\t''
bindir=\t''
sbindir=\t''
libexecdir=\t''
libdir=\t''
includedir=\t''
oldincludedir=\t''
sysconfdir=\t''
sharedstatedir=\t''
localstatedir=\t''
runstatedir=\t''
datarootdir=\t''
datadir=\t''
infodir=\t''
localedir=\t''
mandir=\t''
docdir=\t''
htmldir=\t''
dvidir=\t''
pdfdir=\t''
psdir=\t''"
complete -c gantry -n "__fish_gantry_using_subcommand cache" -l prefix -d 'Where to install; --libdir and the other GNU folders work too' -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand cache" -l host -d 'The machine to build for; --build and --sysroot work too' -r
complete -c gantry -n "__fish_gantry_using_subcommand cache" -l build -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand cache" -l sysroot -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand cache" -l exec-prefix -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand cache" -l bindir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand cache" -l sbindir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand cache" -l libexecdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand cache" -l libdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand cache" -l includedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand cache" -l oldincludedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand cache" -l sysconfdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand cache" -l sharedstatedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand cache" -l localstatedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand cache" -l runstatedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand cache" -l datarootdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand cache" -l datadir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand cache" -l infodir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand cache" -l localedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand cache" -l mandir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand cache" -l docdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand cache" -l htmldir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand cache" -l dvidir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand cache" -l pdfdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand cache" -l psdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand cache" -s C -d 'The project\'s folder [default: the nearest with a Gantry.toml]' -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand cache" -s j -l jobs -d 'How many processes to run at once [default: one for each core]' -r
complete -c gantry -n "__fish_gantry_using_subcommand cache" -l message-format -d 'With `json`, report on standard output, one object a line' -r -f -a "human\t''
json\t''"
complete -c gantry -n "__fish_gantry_using_subcommand cache" -l trace -d 'Write a Chrome trace of probes and steps [default: trace.json]' -r
complete -c gantry -n "__fish_gantry_using_subcommand cache" -s k -l keep-going -d 'After a step fails, go on with those that do not need it'
complete -c gantry -n "__fish_gantry_using_subcommand cache" -l no-batch -d 'Compile each probe alone and cache none, to check the batched answers'
complete -c gantry -n "__fish_gantry_using_subcommand cache" -l locked -d 'Stop if the tools, settings, probe answers or outside sources differ from Gantry.lock'
complete -c gantry -n "__fish_gantry_using_subcommand cache" -s v -l verbose -d 'Show each command, and why it runs'
complete -c gantry -n "__fish_gantry_using_subcommand cache" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c gantry -n "__fish_gantry_using_subcommand install" -l destdir -d 'Put this folder before every path [default: $DESTDIR]' -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand install" -l part -d 'Install only these parts' -r -f -a "runtime\t''
development\t''
debug\t''"
complete -c gantry -n "__fish_gantry_using_subcommand install" -s B -d 'The build folder [default: build/<profiles joined by +>]' -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand install" -l profile -d 'Profiles, weakest first [default: those last configured, or devel]' -r -f -a "asan\t''
coverage\t''
devel\t''
gpu-amd\t''
gpu-nvidia\t''
lto\t''
og-debug\t''
release\t''
tsan\t''
ubsan\t''"
complete -c gantry -n "__fish_gantry_using_subcommand install" -l set -d 'Any setting or project option; KEY+=VALUE adds to a list. Variables such as CC=clang and CFLAGS=-O2 need no --set.' -r -f -a "opt-level=\t''
debug-info=\t''
assertions=\t''
c-standard=\t''
cxx-standard=\t''
warnings=\t''
lto=\t''
pic=\t''
sanitizers=\t''
coverage=\t''
linker=\t''
cpu=\t''
shared=\t''
static=\t''
flags=\t''
cppflags=\t''
cflags=\t''
cxxflags=\t''
asflags=\t''
ldflags=\t''
libs=\t''
cc=\t''
cxx=\t''
ar=\t''
objcopy=\t''
pkg-config=\t''
cmake=\t''
libclang=\t''
host=\t''
build=\t''
sysroot=\t''
emulator=\t''
cc-for-build=\t''
cxx-for-build=\t''
ar-for-build=\t''
cppflags-for-build=\t''
cflags-for-build=\t''
cxxflags-for-build=\t''
ldflags-for-build=\t''
gpu-archs=\t''
device-opt-level=\t''
device-debug=\t''
device-debug-info=\t''
device-flags=\t''
llvm=\t''
device-clang=\t''
llvm-link=\t''
llvm-opt=\t''
llvm-llc=\t''
nvcc=\t''
nvcc-flags=\t''
cache=\t''
cache-size=\t''
link-jobs=\t''
prefix=\t''
exec-prefix=\t''
bindir=\t''
sbindir=\t''
libexecdir=\t''
libdir=\t''
includedir=\t''
oldincludedir=\t''
sysconfdir=\t''
sharedstatedir=\t''
localstatedir=\t''
runstatedir=\t''
datarootdir=\t''
datadir=\t''
infodir=\t''
localedir=\t''
mandir=\t''
docdir=\t''
htmldir=\t''
dvidir=\t''
pdfdir=\t''
psdir=\t''"
complete -c gantry -n "__fish_gantry_using_subcommand install" -l prefix -d 'Where to install; --libdir and the other GNU folders work too' -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand install" -l host -d 'The machine to build for; --build and --sysroot work too' -r
complete -c gantry -n "__fish_gantry_using_subcommand install" -l build -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand install" -l sysroot -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand install" -l exec-prefix -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand install" -l bindir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand install" -l sbindir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand install" -l libexecdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand install" -l libdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand install" -l includedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand install" -l oldincludedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand install" -l sysconfdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand install" -l sharedstatedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand install" -l localstatedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand install" -l runstatedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand install" -l datarootdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand install" -l datadir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand install" -l infodir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand install" -l localedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand install" -l mandir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand install" -l docdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand install" -l htmldir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand install" -l dvidir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand install" -l pdfdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand install" -l psdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand install" -s C -d 'The project\'s folder [default: the nearest with a Gantry.toml]' -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand install" -s j -l jobs -d 'How many processes to run at once [default: one for each core]' -r
complete -c gantry -n "__fish_gantry_using_subcommand install" -l message-format -d 'With `json`, report on standard output, one object a line' -r -f -a "human\t''
json\t''"
complete -c gantry -n "__fish_gantry_using_subcommand install" -l trace -d 'Write a Chrome trace of probes and steps [default: trace.json]' -r
complete -c gantry -n "__fish_gantry_using_subcommand install" -l strip -d 'Remove symbols and debug information'
complete -c gantry -n "__fish_gantry_using_subcommand install" -l split-debug -d 'Move them to files of their own, where debuggers find them'
complete -c gantry -n "__fish_gantry_using_subcommand install" -l list -d 'Print the paths, and install nothing'
complete -c gantry -n "__fish_gantry_using_subcommand install" -l no-build -d 'Take the files as the last build left them, as is best under sudo'
complete -c gantry -n "__fish_gantry_using_subcommand install" -s k -l keep-going -d 'After a step fails, go on with those that do not need it'
complete -c gantry -n "__fish_gantry_using_subcommand install" -l no-batch -d 'Compile each probe alone and cache none, to check the batched answers'
complete -c gantry -n "__fish_gantry_using_subcommand install" -l locked -d 'Stop if the tools, settings, probe answers or outside sources differ from Gantry.lock'
complete -c gantry -n "__fish_gantry_using_subcommand install" -s v -l verbose -d 'Show each command, and why it runs'
complete -c gantry -n "__fish_gantry_using_subcommand install" -s h -l help -d 'Print help'
complete -c gantry -n "__fish_gantry_using_subcommand uninstall" -l destdir -d 'The folder that `install` put before every path [default: $DESTDIR]' -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand uninstall" -s B -d 'The build folder [default: build/<profiles joined by +>]' -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand uninstall" -l profile -d 'Profiles, weakest first [default: those last configured, or devel]' -r -f -a "asan\t''
coverage\t''
devel\t''
gpu-amd\t''
gpu-nvidia\t''
lto\t''
og-debug\t''
release\t''
tsan\t''
ubsan\t''"
complete -c gantry -n "__fish_gantry_using_subcommand uninstall" -l set -d 'Any setting or project option; KEY+=VALUE adds to a list. Variables such as CC=clang and CFLAGS=-O2 need no --set.' -r -f -a "opt-level=\t''
debug-info=\t''
assertions=\t''
c-standard=\t''
cxx-standard=\t''
warnings=\t''
lto=\t''
pic=\t''
sanitizers=\t''
coverage=\t''
linker=\t''
cpu=\t''
shared=\t''
static=\t''
flags=\t''
cppflags=\t''
cflags=\t''
cxxflags=\t''
asflags=\t''
ldflags=\t''
libs=\t''
cc=\t''
cxx=\t''
ar=\t''
objcopy=\t''
pkg-config=\t''
cmake=\t''
libclang=\t''
host=\t''
build=\t''
sysroot=\t''
emulator=\t''
cc-for-build=\t''
cxx-for-build=\t''
ar-for-build=\t''
cppflags-for-build=\t''
cflags-for-build=\t''
cxxflags-for-build=\t''
ldflags-for-build=\t''
gpu-archs=\t''
device-opt-level=\t''
device-debug=\t''
device-debug-info=\t''
device-flags=\t''
llvm=\t''
device-clang=\t''
llvm-link=\t''
llvm-opt=\t''
llvm-llc=\t''
nvcc=\t''
nvcc-flags=\t''
cache=\t''
cache-size=\t''
link-jobs=\t''
prefix=\t''
exec-prefix=\t''
bindir=\t''
sbindir=\t''
libexecdir=\t''
libdir=\t''
includedir=\t''
oldincludedir=\t''
sysconfdir=\t''
sharedstatedir=\t''
localstatedir=\t''
runstatedir=\t''
datarootdir=\t''
datadir=\t''
infodir=\t''
localedir=\t''
mandir=\t''
docdir=\t''
htmldir=\t''
dvidir=\t''
pdfdir=\t''
psdir=\t''"
complete -c gantry -n "__fish_gantry_using_subcommand uninstall" -l prefix -d 'Where to install; --libdir and the other GNU folders work too' -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand uninstall" -l host -d 'The machine to build for; --build and --sysroot work too' -r
complete -c gantry -n "__fish_gantry_using_subcommand uninstall" -l build -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand uninstall" -l sysroot -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand uninstall" -l exec-prefix -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand uninstall" -l bindir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand uninstall" -l sbindir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand uninstall" -l libexecdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand uninstall" -l libdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand uninstall" -l includedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand uninstall" -l oldincludedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand uninstall" -l sysconfdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand uninstall" -l sharedstatedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand uninstall" -l localstatedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand uninstall" -l runstatedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand uninstall" -l datarootdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand uninstall" -l datadir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand uninstall" -l infodir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand uninstall" -l localedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand uninstall" -l mandir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand uninstall" -l docdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand uninstall" -l htmldir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand uninstall" -l dvidir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand uninstall" -l pdfdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand uninstall" -l psdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand uninstall" -s C -d 'The project\'s folder [default: the nearest with a Gantry.toml]' -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand uninstall" -s j -l jobs -d 'How many processes to run at once [default: one for each core]' -r
complete -c gantry -n "__fish_gantry_using_subcommand uninstall" -l message-format -d 'With `json`, report on standard output, one object a line' -r -f -a "human\t''
json\t''"
complete -c gantry -n "__fish_gantry_using_subcommand uninstall" -l trace -d 'Write a Chrome trace of probes and steps [default: trace.json]' -r
complete -c gantry -n "__fish_gantry_using_subcommand uninstall" -l force -d 'Also remove the files that have changed since'
complete -c gantry -n "__fish_gantry_using_subcommand uninstall" -s k -l keep-going -d 'After a step fails, go on with those that do not need it'
complete -c gantry -n "__fish_gantry_using_subcommand uninstall" -l no-batch -d 'Compile each probe alone and cache none, to check the batched answers'
complete -c gantry -n "__fish_gantry_using_subcommand uninstall" -l locked -d 'Stop if the tools, settings, probe answers or outside sources differ from Gantry.lock'
complete -c gantry -n "__fish_gantry_using_subcommand uninstall" -s v -l verbose -d 'Show each command, and why it runs'
complete -c gantry -n "__fish_gantry_using_subcommand uninstall" -s h -l help -d 'Print help'
complete -c gantry -n "__fish_gantry_using_subcommand package" -l format -d 'What to write besides the SBOM and the checksums' -r -f -a "tar\t'The installed files, to be unpacked anywhere'
source\t'The project with its outside sources'
deb\t''
rpm\t''"
complete -c gantry -n "__fish_gantry_using_subcommand package" -s o -l output -d 'Where to write it [default: dist/ in the build folder]' -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand package" -s B -d 'The build folder [default: build/<profiles joined by +>]' -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand package" -l profile -d 'Profiles, weakest first [default: those last configured, or devel]' -r -f -a "asan\t''
coverage\t''
devel\t''
gpu-amd\t''
gpu-nvidia\t''
lto\t''
og-debug\t''
release\t''
tsan\t''
ubsan\t''"
complete -c gantry -n "__fish_gantry_using_subcommand package" -l set -d 'Any setting or project option; KEY+=VALUE adds to a list. Variables such as CC=clang and CFLAGS=-O2 need no --set.' -r -f -a "opt-level=\t''
debug-info=\t''
assertions=\t''
c-standard=\t''
cxx-standard=\t''
warnings=\t''
lto=\t''
pic=\t''
sanitizers=\t''
coverage=\t''
linker=\t''
cpu=\t''
shared=\t''
static=\t''
flags=\t''
cppflags=\t''
cflags=\t''
cxxflags=\t''
asflags=\t''
ldflags=\t''
libs=\t''
cc=\t''
cxx=\t''
ar=\t''
objcopy=\t''
pkg-config=\t''
cmake=\t''
libclang=\t''
host=\t''
build=\t''
sysroot=\t''
emulator=\t''
cc-for-build=\t''
cxx-for-build=\t''
ar-for-build=\t''
cppflags-for-build=\t''
cflags-for-build=\t''
cxxflags-for-build=\t''
ldflags-for-build=\t''
gpu-archs=\t''
device-opt-level=\t''
device-debug=\t''
device-debug-info=\t''
device-flags=\t''
llvm=\t''
device-clang=\t''
llvm-link=\t''
llvm-opt=\t''
llvm-llc=\t''
nvcc=\t''
nvcc-flags=\t''
cache=\t''
cache-size=\t''
link-jobs=\t''
prefix=\t''
exec-prefix=\t''
bindir=\t''
sbindir=\t''
libexecdir=\t''
libdir=\t''
includedir=\t''
oldincludedir=\t''
sysconfdir=\t''
sharedstatedir=\t''
localstatedir=\t''
runstatedir=\t''
datarootdir=\t''
datadir=\t''
infodir=\t''
localedir=\t''
mandir=\t''
docdir=\t''
htmldir=\t''
dvidir=\t''
pdfdir=\t''
psdir=\t''"
complete -c gantry -n "__fish_gantry_using_subcommand package" -l prefix -d 'Where to install; --libdir and the other GNU folders work too' -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand package" -l host -d 'The machine to build for; --build and --sysroot work too' -r
complete -c gantry -n "__fish_gantry_using_subcommand package" -l build -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand package" -l sysroot -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand package" -l exec-prefix -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand package" -l bindir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand package" -l sbindir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand package" -l libexecdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand package" -l libdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand package" -l includedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand package" -l oldincludedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand package" -l sysconfdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand package" -l sharedstatedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand package" -l localstatedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand package" -l runstatedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand package" -l datarootdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand package" -l datadir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand package" -l infodir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand package" -l localedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand package" -l mandir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand package" -l docdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand package" -l htmldir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand package" -l dvidir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand package" -l pdfdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand package" -l psdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand package" -s C -d 'The project\'s folder [default: the nearest with a Gantry.toml]' -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand package" -s j -l jobs -d 'How many processes to run at once [default: one for each core]' -r
complete -c gantry -n "__fish_gantry_using_subcommand package" -l message-format -d 'With `json`, report on standard output, one object a line' -r -f -a "human\t''
json\t''"
complete -c gantry -n "__fish_gantry_using_subcommand package" -l trace -d 'Write a Chrome trace of probes and steps [default: trace.json]' -r
complete -c gantry -n "__fish_gantry_using_subcommand package" -l snapshot -d 'Give it a snapshot\'s version, whatever the tag, the branch and the state of the tree'
complete -c gantry -n "__fish_gantry_using_subcommand package" -l require-release -d 'Refuse a commit that has no version tag and is on no release branch'
complete -c gantry -n "__fish_gantry_using_subcommand package" -l strip -d 'Remove symbols and debug information'
complete -c gantry -n "__fish_gantry_using_subcommand package" -l split-debug -d 'Move them to files of their own, where debuggers find them'
complete -c gantry -n "__fish_gantry_using_subcommand package" -s k -l keep-going -d 'After a step fails, go on with those that do not need it'
complete -c gantry -n "__fish_gantry_using_subcommand package" -l no-batch -d 'Compile each probe alone and cache none, to check the batched answers'
complete -c gantry -n "__fish_gantry_using_subcommand package" -l locked -d 'Stop if the tools, settings, probe answers or outside sources differ from Gantry.lock'
complete -c gantry -n "__fish_gantry_using_subcommand package" -s v -l verbose -d 'Show each command, and why it runs'
complete -c gantry -n "__fish_gantry_using_subcommand package" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c gantry -n "__fish_gantry_using_subcommand lock" -s B -d 'The build folder [default: build/<profiles joined by +>]' -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand lock" -l profile -d 'Profiles, weakest first [default: those last configured, or devel]' -r -f -a "asan\t''
coverage\t''
devel\t''
gpu-amd\t''
gpu-nvidia\t''
lto\t''
og-debug\t''
release\t''
tsan\t''
ubsan\t''"
complete -c gantry -n "__fish_gantry_using_subcommand lock" -l set -d 'Any setting or project option; KEY+=VALUE adds to a list. Variables such as CC=clang and CFLAGS=-O2 need no --set.' -r -f -a "opt-level=\t''
debug-info=\t''
assertions=\t''
c-standard=\t''
cxx-standard=\t''
warnings=\t''
lto=\t''
pic=\t''
sanitizers=\t''
coverage=\t''
linker=\t''
cpu=\t''
shared=\t''
static=\t''
flags=\t''
cppflags=\t''
cflags=\t''
cxxflags=\t''
asflags=\t''
ldflags=\t''
libs=\t''
cc=\t''
cxx=\t''
ar=\t''
objcopy=\t''
pkg-config=\t''
cmake=\t''
libclang=\t''
host=\t''
build=\t''
sysroot=\t''
emulator=\t''
cc-for-build=\t''
cxx-for-build=\t''
ar-for-build=\t''
cppflags-for-build=\t''
cflags-for-build=\t''
cxxflags-for-build=\t''
ldflags-for-build=\t''
gpu-archs=\t''
device-opt-level=\t''
device-debug=\t''
device-debug-info=\t''
device-flags=\t''
llvm=\t''
device-clang=\t''
llvm-link=\t''
llvm-opt=\t''
llvm-llc=\t''
nvcc=\t''
nvcc-flags=\t''
cache=\t''
cache-size=\t''
link-jobs=\t''
prefix=\t''
exec-prefix=\t''
bindir=\t''
sbindir=\t''
libexecdir=\t''
libdir=\t''
includedir=\t''
oldincludedir=\t''
sysconfdir=\t''
sharedstatedir=\t''
localstatedir=\t''
runstatedir=\t''
datarootdir=\t''
datadir=\t''
infodir=\t''
localedir=\t''
mandir=\t''
docdir=\t''
htmldir=\t''
dvidir=\t''
pdfdir=\t''
psdir=\t''"
complete -c gantry -n "__fish_gantry_using_subcommand lock" -l prefix -d 'Where to install; --libdir and the other GNU folders work too' -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand lock" -l host -d 'The machine to build for; --build and --sysroot work too' -r
complete -c gantry -n "__fish_gantry_using_subcommand lock" -l build -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand lock" -l sysroot -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand lock" -l exec-prefix -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand lock" -l bindir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand lock" -l sbindir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand lock" -l libexecdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand lock" -l libdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand lock" -l includedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand lock" -l oldincludedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand lock" -l sysconfdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand lock" -l sharedstatedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand lock" -l localstatedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand lock" -l runstatedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand lock" -l datarootdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand lock" -l datadir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand lock" -l infodir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand lock" -l localedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand lock" -l mandir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand lock" -l docdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand lock" -l htmldir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand lock" -l dvidir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand lock" -l pdfdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand lock" -l psdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand lock" -s C -d 'The project\'s folder [default: the nearest with a Gantry.toml]' -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand lock" -s j -l jobs -d 'How many processes to run at once [default: one for each core]' -r
complete -c gantry -n "__fish_gantry_using_subcommand lock" -l message-format -d 'With `json`, report on standard output, one object a line' -r -f -a "human\t''
json\t''"
complete -c gantry -n "__fish_gantry_using_subcommand lock" -l trace -d 'Write a Chrome trace of probes and steps [default: trace.json]' -r
complete -c gantry -n "__fish_gantry_using_subcommand lock" -s k -l keep-going -d 'After a step fails, go on with those that do not need it'
complete -c gantry -n "__fish_gantry_using_subcommand lock" -l no-batch -d 'Compile each probe alone and cache none, to check the batched answers'
complete -c gantry -n "__fish_gantry_using_subcommand lock" -l locked -d 'Stop if the tools, settings, probe answers or outside sources differ from Gantry.lock'
complete -c gantry -n "__fish_gantry_using_subcommand lock" -s v -l verbose -d 'Show each command, and why it runs'
complete -c gantry -n "__fish_gantry_using_subcommand lock" -s h -l help -d 'Print help'
complete -c gantry -n "__fish_gantry_using_subcommand verify" -s B -d 'The build folder [default: build/<profiles joined by +>]' -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand verify" -l profile -d 'Profiles, weakest first [default: those last configured, or devel]' -r -f -a "asan\t''
coverage\t''
devel\t''
gpu-amd\t''
gpu-nvidia\t''
lto\t''
og-debug\t''
release\t''
tsan\t''
ubsan\t''"
complete -c gantry -n "__fish_gantry_using_subcommand verify" -l set -d 'Any setting or project option; KEY+=VALUE adds to a list. Variables such as CC=clang and CFLAGS=-O2 need no --set.' -r -f -a "opt-level=\t''
debug-info=\t''
assertions=\t''
c-standard=\t''
cxx-standard=\t''
warnings=\t''
lto=\t''
pic=\t''
sanitizers=\t''
coverage=\t''
linker=\t''
cpu=\t''
shared=\t''
static=\t''
flags=\t''
cppflags=\t''
cflags=\t''
cxxflags=\t''
asflags=\t''
ldflags=\t''
libs=\t''
cc=\t''
cxx=\t''
ar=\t''
objcopy=\t''
pkg-config=\t''
cmake=\t''
libclang=\t''
host=\t''
build=\t''
sysroot=\t''
emulator=\t''
cc-for-build=\t''
cxx-for-build=\t''
ar-for-build=\t''
cppflags-for-build=\t''
cflags-for-build=\t''
cxxflags-for-build=\t''
ldflags-for-build=\t''
gpu-archs=\t''
device-opt-level=\t''
device-debug=\t''
device-debug-info=\t''
device-flags=\t''
llvm=\t''
device-clang=\t''
llvm-link=\t''
llvm-opt=\t''
llvm-llc=\t''
nvcc=\t''
nvcc-flags=\t''
cache=\t''
cache-size=\t''
link-jobs=\t''
prefix=\t''
exec-prefix=\t''
bindir=\t''
sbindir=\t''
libexecdir=\t''
libdir=\t''
includedir=\t''
oldincludedir=\t''
sysconfdir=\t''
sharedstatedir=\t''
localstatedir=\t''
runstatedir=\t''
datarootdir=\t''
datadir=\t''
infodir=\t''
localedir=\t''
mandir=\t''
docdir=\t''
htmldir=\t''
dvidir=\t''
pdfdir=\t''
psdir=\t''"
complete -c gantry -n "__fish_gantry_using_subcommand verify" -l prefix -d 'Where to install; --libdir and the other GNU folders work too' -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand verify" -l host -d 'The machine to build for; --build and --sysroot work too' -r
complete -c gantry -n "__fish_gantry_using_subcommand verify" -l build -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand verify" -l sysroot -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand verify" -l exec-prefix -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand verify" -l bindir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand verify" -l sbindir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand verify" -l libexecdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand verify" -l libdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand verify" -l includedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand verify" -l oldincludedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand verify" -l sysconfdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand verify" -l sharedstatedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand verify" -l localstatedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand verify" -l runstatedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand verify" -l datarootdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand verify" -l datadir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand verify" -l infodir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand verify" -l localedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand verify" -l mandir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand verify" -l docdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand verify" -l htmldir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand verify" -l dvidir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand verify" -l pdfdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand verify" -l psdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand verify" -s C -d 'The project\'s folder [default: the nearest with a Gantry.toml]' -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand verify" -s j -l jobs -d 'How many processes to run at once [default: one for each core]' -r
complete -c gantry -n "__fish_gantry_using_subcommand verify" -l message-format -d 'With `json`, report on standard output, one object a line' -r -f -a "human\t''
json\t''"
complete -c gantry -n "__fish_gantry_using_subcommand verify" -l trace -d 'Write a Chrome trace of probes and steps [default: trace.json]' -r
complete -c gantry -n "__fish_gantry_using_subcommand verify" -s k -l keep-going -d 'After a step fails, go on with those that do not need it'
complete -c gantry -n "__fish_gantry_using_subcommand verify" -l no-batch -d 'Compile each probe alone and cache none, to check the batched answers'
complete -c gantry -n "__fish_gantry_using_subcommand verify" -l locked -d 'Stop if the tools, settings, probe answers or outside sources differ from Gantry.lock'
complete -c gantry -n "__fish_gantry_using_subcommand verify" -s v -l verbose -d 'Show each command, and why it runs'
complete -c gantry -n "__fish_gantry_using_subcommand verify" -s h -l help -d 'Print help'
complete -c gantry -n "__fish_gantry_using_subcommand import" -s B -d 'The build folder [default: build/<profiles joined by +>]' -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand import" -l profile -d 'Profiles, weakest first [default: those last configured, or devel]' -r -f -a "asan\t''
coverage\t''
devel\t''
gpu-amd\t''
gpu-nvidia\t''
lto\t''
og-debug\t''
release\t''
tsan\t''
ubsan\t''"
complete -c gantry -n "__fish_gantry_using_subcommand import" -l set -d 'Any setting or project option; KEY+=VALUE adds to a list. Variables such as CC=clang and CFLAGS=-O2 need no --set.' -r -f -a "opt-level=\t''
debug-info=\t''
assertions=\t''
c-standard=\t''
cxx-standard=\t''
warnings=\t''
lto=\t''
pic=\t''
sanitizers=\t''
coverage=\t''
linker=\t''
cpu=\t''
shared=\t''
static=\t''
flags=\t''
cppflags=\t''
cflags=\t''
cxxflags=\t''
asflags=\t''
ldflags=\t''
libs=\t''
cc=\t''
cxx=\t''
ar=\t''
objcopy=\t''
pkg-config=\t''
cmake=\t''
libclang=\t''
host=\t''
build=\t''
sysroot=\t''
emulator=\t''
cc-for-build=\t''
cxx-for-build=\t''
ar-for-build=\t''
cppflags-for-build=\t''
cflags-for-build=\t''
cxxflags-for-build=\t''
ldflags-for-build=\t''
gpu-archs=\t''
device-opt-level=\t''
device-debug=\t''
device-debug-info=\t''
device-flags=\t''
llvm=\t''
device-clang=\t''
llvm-link=\t''
llvm-opt=\t''
llvm-llc=\t''
nvcc=\t''
nvcc-flags=\t''
cache=\t''
cache-size=\t''
link-jobs=\t''
prefix=\t''
exec-prefix=\t''
bindir=\t''
sbindir=\t''
libexecdir=\t''
libdir=\t''
includedir=\t''
oldincludedir=\t''
sysconfdir=\t''
sharedstatedir=\t''
localstatedir=\t''
runstatedir=\t''
datarootdir=\t''
datadir=\t''
infodir=\t''
localedir=\t''
mandir=\t''
docdir=\t''
htmldir=\t''
dvidir=\t''
pdfdir=\t''
psdir=\t''"
complete -c gantry -n "__fish_gantry_using_subcommand import" -l prefix -d 'Where to install; --libdir and the other GNU folders work too' -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand import" -l host -d 'The machine to build for; --build and --sysroot work too' -r
complete -c gantry -n "__fish_gantry_using_subcommand import" -l build -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand import" -l sysroot -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand import" -l exec-prefix -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand import" -l bindir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand import" -l sbindir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand import" -l libexecdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand import" -l libdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand import" -l includedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand import" -l oldincludedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand import" -l sysconfdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand import" -l sharedstatedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand import" -l localstatedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand import" -l runstatedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand import" -l datarootdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand import" -l datadir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand import" -l infodir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand import" -l localedir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand import" -l mandir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand import" -l docdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand import" -l htmldir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand import" -l dvidir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand import" -l pdfdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand import" -l psdir -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand import" -s C -d 'The project\'s folder [default: the nearest with a Gantry.toml]' -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand import" -s j -l jobs -d 'How many processes to run at once [default: one for each core]' -r
complete -c gantry -n "__fish_gantry_using_subcommand import" -l message-format -d 'With `json`, report on standard output, one object a line' -r -f -a "human\t''
json\t''"
complete -c gantry -n "__fish_gantry_using_subcommand import" -l trace -d 'Write a Chrome trace of probes and steps [default: trace.json]' -r
complete -c gantry -n "__fish_gantry_using_subcommand import" -l force -d 'Replace a manifest that is there'
complete -c gantry -n "__fish_gantry_using_subcommand import" -l verify -d 'Also run the real `configure`, with the settings given here, and compare every macro'
complete -c gantry -n "__fish_gantry_using_subcommand import" -s k -l keep-going -d 'After a step fails, go on with those that do not need it'
complete -c gantry -n "__fish_gantry_using_subcommand import" -l no-batch -d 'Compile each probe alone and cache none, to check the batched answers'
complete -c gantry -n "__fish_gantry_using_subcommand import" -l locked -d 'Stop if the tools, settings, probe answers or outside sources differ from Gantry.lock'
complete -c gantry -n "__fish_gantry_using_subcommand import" -s v -l verbose -d 'Show each command, and why it runs'
complete -c gantry -n "__fish_gantry_using_subcommand import" -s h -l help -d 'Print help'
complete -c gantry -n "__fish_gantry_using_subcommand profiles" -s C -d 'The project\'s folder [default: the nearest with a Gantry.toml]' -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand profiles" -s j -l jobs -d 'How many processes to run at once [default: one for each core]' -r
complete -c gantry -n "__fish_gantry_using_subcommand profiles" -l message-format -d 'With `json`, report on standard output, one object a line' -r -f -a "human\t''
json\t''"
complete -c gantry -n "__fish_gantry_using_subcommand profiles" -l trace -d 'Write a Chrome trace of probes and steps [default: trace.json]' -r
complete -c gantry -n "__fish_gantry_using_subcommand profiles" -s k -l keep-going -d 'After a step fails, go on with those that do not need it'
complete -c gantry -n "__fish_gantry_using_subcommand profiles" -l no-batch -d 'Compile each probe alone and cache none, to check the batched answers'
complete -c gantry -n "__fish_gantry_using_subcommand profiles" -l locked -d 'Stop if the tools, settings, probe answers or outside sources differ from Gantry.lock'
complete -c gantry -n "__fish_gantry_using_subcommand profiles" -s v -l verbose -d 'Show each command, and why it runs'
complete -c gantry -n "__fish_gantry_using_subcommand profiles" -s h -l help -d 'Print help'
complete -c gantry -n "__fish_gantry_using_subcommand remangle" -l variant -d 'l64-signed_char, l64-unsigned_char, l32-signed_char, l32-unsigned_char, or all' -r
complete -c gantry -n "__fish_gantry_using_subcommand remangle" -s o -d 'The file to write, or with `--variant all` the folder' -r
complete -c gantry -n "__fish_gantry_using_subcommand remangle" -l file-names -d 'What the files in that folder are called' -r -f -a "prefixed\t'remangled-l64-signed_char.libspirv.bc'
suffixed\t'libspirv.l64.signed_char.bc'"
complete -c gantry -n "__fish_gantry_using_subcommand remangle" -s C -d 'The project\'s folder [default: the nearest with a Gantry.toml]' -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand remangle" -s j -l jobs -d 'How many processes to run at once [default: one for each core]' -r
complete -c gantry -n "__fish_gantry_using_subcommand remangle" -l message-format -d 'With `json`, report on standard output, one object a line' -r -f -a "human\t''
json\t''"
complete -c gantry -n "__fish_gantry_using_subcommand remangle" -l trace -d 'Write a Chrome trace of probes and steps [default: trace.json]' -r
complete -c gantry -n "__fish_gantry_using_subcommand remangle" -s k -l keep-going -d 'After a step fails, go on with those that do not need it'
complete -c gantry -n "__fish_gantry_using_subcommand remangle" -l no-batch -d 'Compile each probe alone and cache none, to check the batched answers'
complete -c gantry -n "__fish_gantry_using_subcommand remangle" -l locked -d 'Stop if the tools, settings, probe answers or outside sources differ from Gantry.lock'
complete -c gantry -n "__fish_gantry_using_subcommand remangle" -s v -l verbose -d 'Show each command, and why it runs'
complete -c gantry -n "__fish_gantry_using_subcommand remangle" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c gantry -n "__fish_gantry_using_subcommand completions" -s C -d 'The project\'s folder [default: the nearest with a Gantry.toml]' -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand completions" -s j -l jobs -d 'How many processes to run at once [default: one for each core]' -r
complete -c gantry -n "__fish_gantry_using_subcommand completions" -l message-format -d 'With `json`, report on standard output, one object a line' -r -f -a "human\t''
json\t''"
complete -c gantry -n "__fish_gantry_using_subcommand completions" -l trace -d 'Write a Chrome trace of probes and steps [default: trace.json]' -r
complete -c gantry -n "__fish_gantry_using_subcommand completions" -s k -l keep-going -d 'After a step fails, go on with those that do not need it'
complete -c gantry -n "__fish_gantry_using_subcommand completions" -l no-batch -d 'Compile each probe alone and cache none, to check the batched answers'
complete -c gantry -n "__fish_gantry_using_subcommand completions" -l locked -d 'Stop if the tools, settings, probe answers or outside sources differ from Gantry.lock'
complete -c gantry -n "__fish_gantry_using_subcommand completions" -s v -l verbose -d 'Show each command, and why it runs'
complete -c gantry -n "__fish_gantry_using_subcommand completions" -s h -l help -d 'Print help'
complete -c gantry -n "__fish_gantry_using_subcommand manpage" -s C -d 'The project\'s folder [default: the nearest with a Gantry.toml]' -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand manpage" -s j -l jobs -d 'How many processes to run at once [default: one for each core]' -r
complete -c gantry -n "__fish_gantry_using_subcommand manpage" -l message-format -d 'With `json`, report on standard output, one object a line' -r -f -a "human\t''
json\t''"
complete -c gantry -n "__fish_gantry_using_subcommand manpage" -l trace -d 'Write a Chrome trace of probes and steps [default: trace.json]' -r
complete -c gantry -n "__fish_gantry_using_subcommand manpage" -s k -l keep-going -d 'After a step fails, go on with those that do not need it'
complete -c gantry -n "__fish_gantry_using_subcommand manpage" -l no-batch -d 'Compile each probe alone and cache none, to check the batched answers'
complete -c gantry -n "__fish_gantry_using_subcommand manpage" -l locked -d 'Stop if the tools, settings, probe answers or outside sources differ from Gantry.lock'
complete -c gantry -n "__fish_gantry_using_subcommand manpage" -s v -l verbose -d 'Show each command, and why it runs'
complete -c gantry -n "__fish_gantry_using_subcommand manpage" -s h -l help -d 'Print help'
complete -c gantry -n "__fish_gantry_using_subcommand schema" -s C -d 'The project\'s folder [default: the nearest with a Gantry.toml]' -r -f -a "(__fish_complete_directories)"
complete -c gantry -n "__fish_gantry_using_subcommand schema" -s j -l jobs -d 'How many processes to run at once [default: one for each core]' -r
complete -c gantry -n "__fish_gantry_using_subcommand schema" -l message-format -d 'With `json`, report on standard output, one object a line' -r -f -a "human\t''
json\t''"
complete -c gantry -n "__fish_gantry_using_subcommand schema" -l trace -d 'Write a Chrome trace of probes and steps [default: trace.json]' -r
complete -c gantry -n "__fish_gantry_using_subcommand schema" -s k -l keep-going -d 'After a step fails, go on with those that do not need it'
complete -c gantry -n "__fish_gantry_using_subcommand schema" -l no-batch -d 'Compile each probe alone and cache none, to check the batched answers'
complete -c gantry -n "__fish_gantry_using_subcommand schema" -l locked -d 'Stop if the tools, settings, probe answers or outside sources differ from Gantry.lock'
complete -c gantry -n "__fish_gantry_using_subcommand schema" -s v -l verbose -d 'Show each command, and why it runs'
complete -c gantry -n "__fish_gantry_using_subcommand schema" -s h -l help -d 'Print help (see more with \'--help\')'
