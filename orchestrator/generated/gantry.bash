_gantry() {
    local i cur prev opts cmd
    COMPREPLY=()
    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
        cur="$2"
    else
        cur="${COMP_WORDS[COMP_CWORD]}"
    fi
    prev="$3"
    cmd=""
    opts=""

    for i in "${COMP_WORDS[@]:0:COMP_CWORD}"
    do
        case "${cmd},${i}" in
            ",$1")
                cmd="gantry"
                ;;
            gantry,build)
                cmd="gantry__subcmd__build"
                ;;
            gantry,cache)
                cmd="gantry__subcmd__cache"
                ;;
            gantry,check)
                cmd="gantry__subcmd__check"
                ;;
            gantry,clean)
                cmd="gantry__subcmd__clean"
                ;;
            gantry,completions)
                cmd="gantry__subcmd__completions"
                ;;
            gantry,configure)
                cmd="gantry__subcmd__configure"
                ;;
            gantry,explain)
                cmd="gantry__subcmd__explain"
                ;;
            gantry,graph)
                cmd="gantry__subcmd__graph"
                ;;
            gantry,import)
                cmd="gantry__subcmd__import"
                ;;
            gantry,init)
                cmd="gantry__subcmd__init"
                ;;
            gantry,install)
                cmd="gantry__subcmd__install"
                ;;
            gantry,lock)
                cmd="gantry__subcmd__lock"
                ;;
            gantry,manpage)
                cmd="gantry__subcmd__manpage"
                ;;
            gantry,package)
                cmd="gantry__subcmd__package"
                ;;
            gantry,profiles)
                cmd="gantry__subcmd__profiles"
                ;;
            gantry,remangle)
                cmd="gantry__subcmd__remangle"
                ;;
            gantry,schema)
                cmd="gantry__subcmd__schema"
                ;;
            gantry,test)
                cmd="gantry__subcmd__test"
                ;;
            gantry,uninstall)
                cmd="gantry__subcmd__uninstall"
                ;;
            gantry,verify)
                cmd="gantry__subcmd__verify"
                ;;
            *)
                ;;
        esac
    done

    case "${cmd}" in
        gantry)
            opts="-C -j -k -v -h -V --jobs --keep-going --no-batch --locked --verbose --message-format --trace --help --version init import configure build test check explain graph clean cache install uninstall package lock verify profiles remangle completions manpage schema"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 1 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                -C)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --jobs)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -j)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --message-format)
                    COMPREPLY=($(compgen -W "human json" -- "${cur}"))
                    return 0
                    ;;
                --trace)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        gantry__subcmd__build)
            opts="-B -C -j -k -v -h --profile --set --prefix --host --jobs --keep-going --no-batch --locked --verbose --message-format --trace --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                -B)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --profile)
                    COMPREPLY=($(compgen -W "asan coverage devel gpu-amd gpu-nvidia lto og-debug release tsan ubsan" -- "${cur}"))
                    return 0
                    ;;
                --set)
                    COMPREPLY=($(compgen -W "opt-level= debug-info= assertions= c-standard= cxx-standard= warnings= lto= pic= sanitizers= coverage= linker= cpu= shared= static= flags= cppflags= cflags= cxxflags= asflags= ldflags= libs= cc= cxx= ar= objcopy= pkg-config= cmake= libclang= host= build= sysroot= emulator= cc-for-build= cxx-for-build= ar-for-build= cppflags-for-build= cflags-for-build= cxxflags-for-build= ldflags-for-build= gpu-archs= device-opt-level= device-checks= device-debug-info= device-flags= llvm= device-clang= llvm-link= llvm-opt= llvm-llc= nvcc= nvcc-flags= cache= cache-size= pass-env= link-jobs= launcher= launcher-jobs= remote-cache= remote-cache-write= remote-cache-headers= remote-cache-ca= remote-cache-identity= remote-cache-timeout= prefix= exec-prefix= bindir= sbindir= libexecdir= libdir= includedir= oldincludedir= sysconfdir= sharedstatedir= localstatedir= runstatedir= datarootdir= datadir= infodir= localedir= mandir= docdir= htmldir= dvidir= pdfdir= psdir=" -- "${cur}"))
                    return 0
                    ;;
                --prefix)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --host)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -C)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --jobs)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -j)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --message-format)
                    COMPREPLY=($(compgen -W "human json" -- "${cur}"))
                    return 0
                    ;;
                --trace)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        gantry__subcmd__cache)
            opts="-B -C -j -k -v -h --profile --set --prefix --host --jobs --keep-going --no-batch --locked --verbose --message-format --trace --help show trim clear"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                -B)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --profile)
                    COMPREPLY=($(compgen -W "asan coverage devel gpu-amd gpu-nvidia lto og-debug release tsan ubsan" -- "${cur}"))
                    return 0
                    ;;
                --set)
                    COMPREPLY=($(compgen -W "opt-level= debug-info= assertions= c-standard= cxx-standard= warnings= lto= pic= sanitizers= coverage= linker= cpu= shared= static= flags= cppflags= cflags= cxxflags= asflags= ldflags= libs= cc= cxx= ar= objcopy= pkg-config= cmake= libclang= host= build= sysroot= emulator= cc-for-build= cxx-for-build= ar-for-build= cppflags-for-build= cflags-for-build= cxxflags-for-build= ldflags-for-build= gpu-archs= device-opt-level= device-checks= device-debug-info= device-flags= llvm= device-clang= llvm-link= llvm-opt= llvm-llc= nvcc= nvcc-flags= cache= cache-size= pass-env= link-jobs= launcher= launcher-jobs= remote-cache= remote-cache-write= remote-cache-headers= remote-cache-ca= remote-cache-identity= remote-cache-timeout= prefix= exec-prefix= bindir= sbindir= libexecdir= libdir= includedir= oldincludedir= sysconfdir= sharedstatedir= localstatedir= runstatedir= datarootdir= datadir= infodir= localedir= mandir= docdir= htmldir= dvidir= pdfdir= psdir=" -- "${cur}"))
                    return 0
                    ;;
                --prefix)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --host)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -C)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --jobs)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -j)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --message-format)
                    COMPREPLY=($(compgen -W "human json" -- "${cur}"))
                    return 0
                    ;;
                --trace)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        gantry__subcmd__check)
            opts="-B -C -j -k -v -h --profile --set --prefix --host --jobs --keep-going --no-batch --locked --verbose --message-format --trace --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                -B)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --profile)
                    COMPREPLY=($(compgen -W "asan coverage devel gpu-amd gpu-nvidia lto og-debug release tsan ubsan" -- "${cur}"))
                    return 0
                    ;;
                --set)
                    COMPREPLY=($(compgen -W "opt-level= debug-info= assertions= c-standard= cxx-standard= warnings= lto= pic= sanitizers= coverage= linker= cpu= shared= static= flags= cppflags= cflags= cxxflags= asflags= ldflags= libs= cc= cxx= ar= objcopy= pkg-config= cmake= libclang= host= build= sysroot= emulator= cc-for-build= cxx-for-build= ar-for-build= cppflags-for-build= cflags-for-build= cxxflags-for-build= ldflags-for-build= gpu-archs= device-opt-level= device-checks= device-debug-info= device-flags= llvm= device-clang= llvm-link= llvm-opt= llvm-llc= nvcc= nvcc-flags= cache= cache-size= pass-env= link-jobs= launcher= launcher-jobs= remote-cache= remote-cache-write= remote-cache-headers= remote-cache-ca= remote-cache-identity= remote-cache-timeout= prefix= exec-prefix= bindir= sbindir= libexecdir= libdir= includedir= oldincludedir= sysconfdir= sharedstatedir= localstatedir= runstatedir= datarootdir= datadir= infodir= localedir= mandir= docdir= htmldir= dvidir= pdfdir= psdir=" -- "${cur}"))
                    return 0
                    ;;
                --prefix)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --host)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -C)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --jobs)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -j)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --message-format)
                    COMPREPLY=($(compgen -W "human json" -- "${cur}"))
                    return 0
                    ;;
                --trace)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        gantry__subcmd__clean)
            opts="-B -C -j -k -v -h --profile --set --prefix --host --jobs --keep-going --no-batch --locked --verbose --message-format --trace --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                -B)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --profile)
                    COMPREPLY=($(compgen -W "asan coverage devel gpu-amd gpu-nvidia lto og-debug release tsan ubsan" -- "${cur}"))
                    return 0
                    ;;
                --set)
                    COMPREPLY=($(compgen -W "opt-level= debug-info= assertions= c-standard= cxx-standard= warnings= lto= pic= sanitizers= coverage= linker= cpu= shared= static= flags= cppflags= cflags= cxxflags= asflags= ldflags= libs= cc= cxx= ar= objcopy= pkg-config= cmake= libclang= host= build= sysroot= emulator= cc-for-build= cxx-for-build= ar-for-build= cppflags-for-build= cflags-for-build= cxxflags-for-build= ldflags-for-build= gpu-archs= device-opt-level= device-checks= device-debug-info= device-flags= llvm= device-clang= llvm-link= llvm-opt= llvm-llc= nvcc= nvcc-flags= cache= cache-size= pass-env= link-jobs= launcher= launcher-jobs= remote-cache= remote-cache-write= remote-cache-headers= remote-cache-ca= remote-cache-identity= remote-cache-timeout= prefix= exec-prefix= bindir= sbindir= libexecdir= libdir= includedir= oldincludedir= sysconfdir= sharedstatedir= localstatedir= runstatedir= datarootdir= datadir= infodir= localedir= mandir= docdir= htmldir= dvidir= pdfdir= psdir=" -- "${cur}"))
                    return 0
                    ;;
                --prefix)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --host)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -C)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --jobs)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -j)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --message-format)
                    COMPREPLY=($(compgen -W "human json" -- "${cur}"))
                    return 0
                    ;;
                --trace)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        gantry__subcmd__completions)
            opts="-C -j -k -v -h --jobs --keep-going --no-batch --locked --verbose --message-format --trace --help bash zsh fish"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                -C)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --jobs)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -j)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --message-format)
                    COMPREPLY=($(compgen -W "human json" -- "${cur}"))
                    return 0
                    ;;
                --trace)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        gantry__subcmd__configure)
            opts="-h -B -C -j -k -v --help --profile --set --prefix --host --build --sysroot --exec-prefix --bindir --sbindir --libexecdir --libdir --includedir --oldincludedir --sysconfdir --sharedstatedir --localstatedir --runstatedir --datarootdir --datadir --infodir --localedir --mandir --docdir --htmldir --dvidir --pdfdir --psdir --jobs --keep-going --no-batch --locked --verbose --message-format --trace"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                -B)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --profile)
                    COMPREPLY=($(compgen -W "asan coverage devel gpu-amd gpu-nvidia lto og-debug release tsan ubsan" -- "${cur}"))
                    return 0
                    ;;
                --set)
                    COMPREPLY=($(compgen -W "opt-level= debug-info= assertions= c-standard= cxx-standard= warnings= lto= pic= sanitizers= coverage= linker= cpu= shared= static= flags= cppflags= cflags= cxxflags= asflags= ldflags= libs= cc= cxx= ar= objcopy= pkg-config= cmake= libclang= host= build= sysroot= emulator= cc-for-build= cxx-for-build= ar-for-build= cppflags-for-build= cflags-for-build= cxxflags-for-build= ldflags-for-build= gpu-archs= device-opt-level= device-checks= device-debug-info= device-flags= llvm= device-clang= llvm-link= llvm-opt= llvm-llc= nvcc= nvcc-flags= cache= cache-size= pass-env= link-jobs= launcher= launcher-jobs= remote-cache= remote-cache-write= remote-cache-headers= remote-cache-ca= remote-cache-identity= remote-cache-timeout= prefix= exec-prefix= bindir= sbindir= libexecdir= libdir= includedir= oldincludedir= sysconfdir= sharedstatedir= localstatedir= runstatedir= datarootdir= datadir= infodir= localedir= mandir= docdir= htmldir= dvidir= pdfdir= psdir=" -- "${cur}"))
                    return 0
                    ;;
                --prefix)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --host)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --build)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --sysroot)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --exec-prefix)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --bindir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --sbindir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --libexecdir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --libdir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --includedir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --oldincludedir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --sysconfdir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --sharedstatedir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --localstatedir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --runstatedir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --datarootdir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --datadir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --infodir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --localedir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --mandir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --docdir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --htmldir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --dvidir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --pdfdir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --psdir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                -C)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --jobs)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -j)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --message-format)
                    COMPREPLY=($(compgen -W "human json" -- "${cur}"))
                    return 0
                    ;;
                --trace)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        gantry__subcmd__explain)
            opts="-B -C -j -k -v -h --profile --set --prefix --host --jobs --keep-going --no-batch --locked --verbose --message-format --trace --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                -B)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --profile)
                    COMPREPLY=($(compgen -W "asan coverage devel gpu-amd gpu-nvidia lto og-debug release tsan ubsan" -- "${cur}"))
                    return 0
                    ;;
                --set)
                    COMPREPLY=($(compgen -W "opt-level= debug-info= assertions= c-standard= cxx-standard= warnings= lto= pic= sanitizers= coverage= linker= cpu= shared= static= flags= cppflags= cflags= cxxflags= asflags= ldflags= libs= cc= cxx= ar= objcopy= pkg-config= cmake= libclang= host= build= sysroot= emulator= cc-for-build= cxx-for-build= ar-for-build= cppflags-for-build= cflags-for-build= cxxflags-for-build= ldflags-for-build= gpu-archs= device-opt-level= device-checks= device-debug-info= device-flags= llvm= device-clang= llvm-link= llvm-opt= llvm-llc= nvcc= nvcc-flags= cache= cache-size= pass-env= link-jobs= launcher= launcher-jobs= remote-cache= remote-cache-write= remote-cache-headers= remote-cache-ca= remote-cache-identity= remote-cache-timeout= prefix= exec-prefix= bindir= sbindir= libexecdir= libdir= includedir= oldincludedir= sysconfdir= sharedstatedir= localstatedir= runstatedir= datarootdir= datadir= infodir= localedir= mandir= docdir= htmldir= dvidir= pdfdir= psdir=" -- "${cur}"))
                    return 0
                    ;;
                --prefix)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --host)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -C)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --jobs)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -j)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --message-format)
                    COMPREPLY=($(compgen -W "human json" -- "${cur}"))
                    return 0
                    ;;
                --trace)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        gantry__subcmd__graph)
            opts="-B -C -j -k -v -h --format --profile --set --prefix --host --jobs --keep-going --no-batch --locked --verbose --message-format --trace --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --format)
                    COMPREPLY=($(compgen -W "dot json" -- "${cur}"))
                    return 0
                    ;;
                -B)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --profile)
                    COMPREPLY=($(compgen -W "asan coverage devel gpu-amd gpu-nvidia lto og-debug release tsan ubsan" -- "${cur}"))
                    return 0
                    ;;
                --set)
                    COMPREPLY=($(compgen -W "opt-level= debug-info= assertions= c-standard= cxx-standard= warnings= lto= pic= sanitizers= coverage= linker= cpu= shared= static= flags= cppflags= cflags= cxxflags= asflags= ldflags= libs= cc= cxx= ar= objcopy= pkg-config= cmake= libclang= host= build= sysroot= emulator= cc-for-build= cxx-for-build= ar-for-build= cppflags-for-build= cflags-for-build= cxxflags-for-build= ldflags-for-build= gpu-archs= device-opt-level= device-checks= device-debug-info= device-flags= llvm= device-clang= llvm-link= llvm-opt= llvm-llc= nvcc= nvcc-flags= cache= cache-size= pass-env= link-jobs= launcher= launcher-jobs= remote-cache= remote-cache-write= remote-cache-headers= remote-cache-ca= remote-cache-identity= remote-cache-timeout= prefix= exec-prefix= bindir= sbindir= libexecdir= libdir= includedir= oldincludedir= sysconfdir= sharedstatedir= localstatedir= runstatedir= datarootdir= datadir= infodir= localedir= mandir= docdir= htmldir= dvidir= pdfdir= psdir=" -- "${cur}"))
                    return 0
                    ;;
                --prefix)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --host)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -C)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --jobs)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -j)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --message-format)
                    COMPREPLY=($(compgen -W "human json" -- "${cur}"))
                    return 0
                    ;;
                --trace)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        gantry__subcmd__import)
            opts="-B -C -j -k -v -h --force --verify --profile --set --prefix --host --jobs --keep-going --no-batch --locked --verbose --message-format --trace --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                -B)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --profile)
                    COMPREPLY=($(compgen -W "asan coverage devel gpu-amd gpu-nvidia lto og-debug release tsan ubsan" -- "${cur}"))
                    return 0
                    ;;
                --set)
                    COMPREPLY=($(compgen -W "opt-level= debug-info= assertions= c-standard= cxx-standard= warnings= lto= pic= sanitizers= coverage= linker= cpu= shared= static= flags= cppflags= cflags= cxxflags= asflags= ldflags= libs= cc= cxx= ar= objcopy= pkg-config= cmake= libclang= host= build= sysroot= emulator= cc-for-build= cxx-for-build= ar-for-build= cppflags-for-build= cflags-for-build= cxxflags-for-build= ldflags-for-build= gpu-archs= device-opt-level= device-checks= device-debug-info= device-flags= llvm= device-clang= llvm-link= llvm-opt= llvm-llc= nvcc= nvcc-flags= cache= cache-size= pass-env= link-jobs= launcher= launcher-jobs= remote-cache= remote-cache-write= remote-cache-headers= remote-cache-ca= remote-cache-identity= remote-cache-timeout= prefix= exec-prefix= bindir= sbindir= libexecdir= libdir= includedir= oldincludedir= sysconfdir= sharedstatedir= localstatedir= runstatedir= datarootdir= datadir= infodir= localedir= mandir= docdir= htmldir= dvidir= pdfdir= psdir=" -- "${cur}"))
                    return 0
                    ;;
                --prefix)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --host)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -C)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --jobs)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -j)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --message-format)
                    COMPREPLY=($(compgen -W "human json" -- "${cur}"))
                    return 0
                    ;;
                --trace)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        gantry__subcmd__init)
            opts="-C -j -k -v -h --name --lib --language --xtask --gantry-from --jobs --keep-going --no-batch --locked --verbose --message-format --trace --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --name)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --language)
                    COMPREPLY=($(compgen -W "c c++" -- "${cur}"))
                    return 0
                    ;;
                --gantry-from)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -C)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --jobs)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -j)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --message-format)
                    COMPREPLY=($(compgen -W "human json" -- "${cur}"))
                    return 0
                    ;;
                --trace)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        gantry__subcmd__install)
            opts="-B -C -j -k -v -h --destdir --part --strip --split-debug --list --no-build --allow-skipped --profile --set --prefix --host --build --sysroot --exec-prefix --bindir --sbindir --libexecdir --libdir --includedir --oldincludedir --sysconfdir --sharedstatedir --localstatedir --runstatedir --datarootdir --datadir --infodir --localedir --mandir --docdir --htmldir --dvidir --pdfdir --psdir --jobs --keep-going --no-batch --locked --verbose --message-format --trace --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --destdir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --part)
                    COMPREPLY=($(compgen -W "runtime development debug" -- "${cur}"))
                    return 0
                    ;;
                -B)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --profile)
                    COMPREPLY=($(compgen -W "asan coverage devel gpu-amd gpu-nvidia lto og-debug release tsan ubsan" -- "${cur}"))
                    return 0
                    ;;
                --set)
                    COMPREPLY=($(compgen -W "opt-level= debug-info= assertions= c-standard= cxx-standard= warnings= lto= pic= sanitizers= coverage= linker= cpu= shared= static= flags= cppflags= cflags= cxxflags= asflags= ldflags= libs= cc= cxx= ar= objcopy= pkg-config= cmake= libclang= host= build= sysroot= emulator= cc-for-build= cxx-for-build= ar-for-build= cppflags-for-build= cflags-for-build= cxxflags-for-build= ldflags-for-build= gpu-archs= device-opt-level= device-checks= device-debug-info= device-flags= llvm= device-clang= llvm-link= llvm-opt= llvm-llc= nvcc= nvcc-flags= cache= cache-size= pass-env= link-jobs= launcher= launcher-jobs= remote-cache= remote-cache-write= remote-cache-headers= remote-cache-ca= remote-cache-identity= remote-cache-timeout= prefix= exec-prefix= bindir= sbindir= libexecdir= libdir= includedir= oldincludedir= sysconfdir= sharedstatedir= localstatedir= runstatedir= datarootdir= datadir= infodir= localedir= mandir= docdir= htmldir= dvidir= pdfdir= psdir=" -- "${cur}"))
                    return 0
                    ;;
                --prefix)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --host)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --build)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --sysroot)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --exec-prefix)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --bindir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --sbindir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --libexecdir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --libdir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --includedir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --oldincludedir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --sysconfdir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --sharedstatedir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --localstatedir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --runstatedir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --datarootdir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --datadir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --infodir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --localedir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --mandir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --docdir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --htmldir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --dvidir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --pdfdir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --psdir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                -C)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --jobs)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -j)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --message-format)
                    COMPREPLY=($(compgen -W "human json" -- "${cur}"))
                    return 0
                    ;;
                --trace)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        gantry__subcmd__lock)
            opts="-B -C -j -k -v -h --profile --set --prefix --host --jobs --keep-going --no-batch --locked --verbose --message-format --trace --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                -B)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --profile)
                    COMPREPLY=($(compgen -W "asan coverage devel gpu-amd gpu-nvidia lto og-debug release tsan ubsan" -- "${cur}"))
                    return 0
                    ;;
                --set)
                    COMPREPLY=($(compgen -W "opt-level= debug-info= assertions= c-standard= cxx-standard= warnings= lto= pic= sanitizers= coverage= linker= cpu= shared= static= flags= cppflags= cflags= cxxflags= asflags= ldflags= libs= cc= cxx= ar= objcopy= pkg-config= cmake= libclang= host= build= sysroot= emulator= cc-for-build= cxx-for-build= ar-for-build= cppflags-for-build= cflags-for-build= cxxflags-for-build= ldflags-for-build= gpu-archs= device-opt-level= device-checks= device-debug-info= device-flags= llvm= device-clang= llvm-link= llvm-opt= llvm-llc= nvcc= nvcc-flags= cache= cache-size= pass-env= link-jobs= launcher= launcher-jobs= remote-cache= remote-cache-write= remote-cache-headers= remote-cache-ca= remote-cache-identity= remote-cache-timeout= prefix= exec-prefix= bindir= sbindir= libexecdir= libdir= includedir= oldincludedir= sysconfdir= sharedstatedir= localstatedir= runstatedir= datarootdir= datadir= infodir= localedir= mandir= docdir= htmldir= dvidir= pdfdir= psdir=" -- "${cur}"))
                    return 0
                    ;;
                --prefix)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --host)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -C)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --jobs)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -j)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --message-format)
                    COMPREPLY=($(compgen -W "human json" -- "${cur}"))
                    return 0
                    ;;
                --trace)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        gantry__subcmd__manpage)
            opts="-C -j -k -v -h --jobs --keep-going --no-batch --locked --verbose --message-format --trace --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                -C)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --jobs)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -j)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --message-format)
                    COMPREPLY=($(compgen -W "human json" -- "${cur}"))
                    return 0
                    ;;
                --trace)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        gantry__subcmd__package)
            opts="-o -B -C -j -k -v -h --format --output --snapshot --require-release --strip --split-debug --allow-skipped --profile --set --prefix --host --jobs --keep-going --no-batch --locked --verbose --message-format --trace --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --format)
                    COMPREPLY=($(compgen -W "tar deb rpm source" -- "${cur}"))
                    return 0
                    ;;
                --output)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                -o)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                -B)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --profile)
                    COMPREPLY=($(compgen -W "asan coverage devel gpu-amd gpu-nvidia lto og-debug release tsan ubsan" -- "${cur}"))
                    return 0
                    ;;
                --set)
                    COMPREPLY=($(compgen -W "opt-level= debug-info= assertions= c-standard= cxx-standard= warnings= lto= pic= sanitizers= coverage= linker= cpu= shared= static= flags= cppflags= cflags= cxxflags= asflags= ldflags= libs= cc= cxx= ar= objcopy= pkg-config= cmake= libclang= host= build= sysroot= emulator= cc-for-build= cxx-for-build= ar-for-build= cppflags-for-build= cflags-for-build= cxxflags-for-build= ldflags-for-build= gpu-archs= device-opt-level= device-checks= device-debug-info= device-flags= llvm= device-clang= llvm-link= llvm-opt= llvm-llc= nvcc= nvcc-flags= cache= cache-size= pass-env= link-jobs= launcher= launcher-jobs= remote-cache= remote-cache-write= remote-cache-headers= remote-cache-ca= remote-cache-identity= remote-cache-timeout= prefix= exec-prefix= bindir= sbindir= libexecdir= libdir= includedir= oldincludedir= sysconfdir= sharedstatedir= localstatedir= runstatedir= datarootdir= datadir= infodir= localedir= mandir= docdir= htmldir= dvidir= pdfdir= psdir=" -- "${cur}"))
                    return 0
                    ;;
                --prefix)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --host)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -C)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --jobs)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -j)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --message-format)
                    COMPREPLY=($(compgen -W "human json" -- "${cur}"))
                    return 0
                    ;;
                --trace)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        gantry__subcmd__profiles)
            opts="-C -j -k -v -h --jobs --keep-going --no-batch --locked --verbose --message-format --trace --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                -C)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --jobs)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -j)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --message-format)
                    COMPREPLY=($(compgen -W "human json" -- "${cur}"))
                    return 0
                    ;;
                --trace)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        gantry__subcmd__remangle)
            opts="-o -C -j -k -v -h --variant --output --file-names --jobs --keep-going --no-batch --locked --verbose --message-format --trace --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --variant)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --output)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -o)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --file-names)
                    COMPREPLY=($(compgen -W "prefixed suffixed" -- "${cur}"))
                    return 0
                    ;;
                -C)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --jobs)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -j)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --message-format)
                    COMPREPLY=($(compgen -W "human json" -- "${cur}"))
                    return 0
                    ;;
                --trace)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        gantry__subcmd__schema)
            opts="-C -j -k -v -h --jobs --keep-going --no-batch --locked --verbose --message-format --trace --help manifest profile local"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                -C)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --jobs)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -j)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --message-format)
                    COMPREPLY=($(compgen -W "human json" -- "${cur}"))
                    return 0
                    ;;
                --trace)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        gantry__subcmd__test)
            opts="-B -C -j -k -v -h --list --timeout --junit --allow-skipped --profile --set --prefix --host --jobs --keep-going --no-batch --locked --verbose --message-format --trace --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --timeout)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --junit)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -B)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --profile)
                    COMPREPLY=($(compgen -W "asan coverage devel gpu-amd gpu-nvidia lto og-debug release tsan ubsan" -- "${cur}"))
                    return 0
                    ;;
                --set)
                    COMPREPLY=($(compgen -W "opt-level= debug-info= assertions= c-standard= cxx-standard= warnings= lto= pic= sanitizers= coverage= linker= cpu= shared= static= flags= cppflags= cflags= cxxflags= asflags= ldflags= libs= cc= cxx= ar= objcopy= pkg-config= cmake= libclang= host= build= sysroot= emulator= cc-for-build= cxx-for-build= ar-for-build= cppflags-for-build= cflags-for-build= cxxflags-for-build= ldflags-for-build= gpu-archs= device-opt-level= device-checks= device-debug-info= device-flags= llvm= device-clang= llvm-link= llvm-opt= llvm-llc= nvcc= nvcc-flags= cache= cache-size= pass-env= link-jobs= launcher= launcher-jobs= remote-cache= remote-cache-write= remote-cache-headers= remote-cache-ca= remote-cache-identity= remote-cache-timeout= prefix= exec-prefix= bindir= sbindir= libexecdir= libdir= includedir= oldincludedir= sysconfdir= sharedstatedir= localstatedir= runstatedir= datarootdir= datadir= infodir= localedir= mandir= docdir= htmldir= dvidir= pdfdir= psdir=" -- "${cur}"))
                    return 0
                    ;;
                --prefix)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --host)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -C)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --jobs)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -j)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --message-format)
                    COMPREPLY=($(compgen -W "human json" -- "${cur}"))
                    return 0
                    ;;
                --trace)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        gantry__subcmd__uninstall)
            opts="-B -C -j -k -v -h --destdir --force --profile --set --prefix --host --build --sysroot --exec-prefix --bindir --sbindir --libexecdir --libdir --includedir --oldincludedir --sysconfdir --sharedstatedir --localstatedir --runstatedir --datarootdir --datadir --infodir --localedir --mandir --docdir --htmldir --dvidir --pdfdir --psdir --jobs --keep-going --no-batch --locked --verbose --message-format --trace --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                --destdir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                -B)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --profile)
                    COMPREPLY=($(compgen -W "asan coverage devel gpu-amd gpu-nvidia lto og-debug release tsan ubsan" -- "${cur}"))
                    return 0
                    ;;
                --set)
                    COMPREPLY=($(compgen -W "opt-level= debug-info= assertions= c-standard= cxx-standard= warnings= lto= pic= sanitizers= coverage= linker= cpu= shared= static= flags= cppflags= cflags= cxxflags= asflags= ldflags= libs= cc= cxx= ar= objcopy= pkg-config= cmake= libclang= host= build= sysroot= emulator= cc-for-build= cxx-for-build= ar-for-build= cppflags-for-build= cflags-for-build= cxxflags-for-build= ldflags-for-build= gpu-archs= device-opt-level= device-checks= device-debug-info= device-flags= llvm= device-clang= llvm-link= llvm-opt= llvm-llc= nvcc= nvcc-flags= cache= cache-size= pass-env= link-jobs= launcher= launcher-jobs= remote-cache= remote-cache-write= remote-cache-headers= remote-cache-ca= remote-cache-identity= remote-cache-timeout= prefix= exec-prefix= bindir= sbindir= libexecdir= libdir= includedir= oldincludedir= sysconfdir= sharedstatedir= localstatedir= runstatedir= datarootdir= datadir= infodir= localedir= mandir= docdir= htmldir= dvidir= pdfdir= psdir=" -- "${cur}"))
                    return 0
                    ;;
                --prefix)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --host)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --build)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --sysroot)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --exec-prefix)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --bindir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --sbindir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --libexecdir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --libdir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --includedir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --oldincludedir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --sysconfdir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --sharedstatedir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --localstatedir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --runstatedir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --datarootdir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --datadir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --infodir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --localedir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --mandir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --docdir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --htmldir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --dvidir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --pdfdir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --psdir)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                -C)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --jobs)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -j)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --message-format)
                    COMPREPLY=($(compgen -W "human json" -- "${cur}"))
                    return 0
                    ;;
                --trace)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
        gantry__subcmd__verify)
            opts="-B -C -j -k -v -h --profile --set --prefix --host --jobs --keep-going --no-batch --locked --verbose --message-format --trace --help"
            if [[ ${cur} == -* || ${COMP_CWORD} -eq 2 ]] ; then
                COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
                return 0
            fi
            case "${prev}" in
                -B)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --profile)
                    COMPREPLY=($(compgen -W "asan coverage devel gpu-amd gpu-nvidia lto og-debug release tsan ubsan" -- "${cur}"))
                    return 0
                    ;;
                --set)
                    COMPREPLY=($(compgen -W "opt-level= debug-info= assertions= c-standard= cxx-standard= warnings= lto= pic= sanitizers= coverage= linker= cpu= shared= static= flags= cppflags= cflags= cxxflags= asflags= ldflags= libs= cc= cxx= ar= objcopy= pkg-config= cmake= libclang= host= build= sysroot= emulator= cc-for-build= cxx-for-build= ar-for-build= cppflags-for-build= cflags-for-build= cxxflags-for-build= ldflags-for-build= gpu-archs= device-opt-level= device-checks= device-debug-info= device-flags= llvm= device-clang= llvm-link= llvm-opt= llvm-llc= nvcc= nvcc-flags= cache= cache-size= pass-env= link-jobs= launcher= launcher-jobs= remote-cache= remote-cache-write= remote-cache-headers= remote-cache-ca= remote-cache-identity= remote-cache-timeout= prefix= exec-prefix= bindir= sbindir= libexecdir= libdir= includedir= oldincludedir= sysconfdir= sharedstatedir= localstatedir= runstatedir= datarootdir= datadir= infodir= localedir= mandir= docdir= htmldir= dvidir= pdfdir= psdir=" -- "${cur}"))
                    return 0
                    ;;
                --prefix)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --host)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -C)
                    COMPREPLY=()
                    if [[ "${BASH_VERSINFO[0]}" -ge 4 ]]; then
                        compopt -o plusdirs
                    fi
                    return 0
                    ;;
                --jobs)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                -j)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                --message-format)
                    COMPREPLY=($(compgen -W "human json" -- "${cur}"))
                    return 0
                    ;;
                --trace)
                    COMPREPLY=($(compgen -f "${cur}"))
                    return 0
                    ;;
                *)
                    COMPREPLY=()
                    ;;
            esac
            COMPREPLY=( $(compgen -W "${opts}" -- "${cur}") )
            return 0
            ;;
    esac
}

if [[ "${BASH_VERSINFO[0]}" -eq 4 && "${BASH_VERSINFO[1]}" -ge 4 || "${BASH_VERSINFO[0]}" -gt 4 ]]; then
    complete -F _gantry -o nosort -o bashdefault -o default gantry
else
    complete -F _gantry -o bashdefault -o default gantry
fi
