//! TLS, token authentication and authorization failures.

use super::*;
use crate::engine::read_tree;

const SECRET: &str = "token-signing-secret-for-this-test";

/// Starts a server that requires TLS, a client certificate and a token. Writes the key files to `keys`.
fn start_authenticated_server(keys: &Project) -> Server {
    let openssl_request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
    let leaf_options = "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE \
        -addext subjectAltName=IP:127.0.0.1";
    for (name, extra_arguments) in [("ca", ""), ("server", leaf_options), ("client", leaf_options)]
    {
        keys.run_command(&format!("{openssl_request} -subj /CN={name} -keyout {name}.key -out {name}.pem {extra_arguments}"))
            .assert_success();
    }
    keys.write_file("identity.pem", keys.read_file("client.pem") + &keys.read_file("client.key"));
    let keys_dir = &keys.write_file("secret", SECRET).root;
    let tls = format!(
        "insecure-mode: false, credentials: {{tls-server-key: {keys_dir}/server.key, \
        tls-server-cert: {keys_dir}/server.pem, tls-client-certs: {keys_dir}/ca.pem}}"
    );
    let authorization =
        format!("authorization: {{method: jwt, algorithm: hs256, secret: {keys_dir}/secret}}");
    Server::start_buildgrid(get_repository_root(), |config| {
        config.replace("insecure-mode: true", &tls) + &authorization
    })
    .unwrap()
}

fn create_token(keys: &Project) -> String {
    let claims = "{'exp': 2**33, 'sub': 'ci'}";
    let mut python = keys.create_command("python3");
    python.env("PYTHONPATH", get_repository_root().join("target/tools/buildgrid"));
    python.args(["-c", &format!("import jwt; print(jwt.encode({claims}, '{SECRET}'), end='')")]);
    CommandOutput::capture(&mut python).assert_success().stdout
}

#[test]
fn token_and_certificate_authenticate_and_token_is_never_stored() {
    let keys = Project::new("");
    let (server, token, keys_dir) =
        (start_authenticated_server(&keys), create_token(&keys), &keys.root);
    let test_target = "[targets.dump_env]\nkind = \"test\"\nsources = [\"dump_env.c\"]\n";
    let project = create_app_project(&format!("install = true\n{test_target}"), "#define V 0");
    project.write_file(
        "dump_env.c",
        "#include <stdlib.h>\nint main(void) { return !system(\"env\"); }",
    );
    let server = format!(
        "--set remote-cache=grpcs://127.0.0.1:{}/main --set remote-cache-timeout=100",
        server.port
    );
    let ca = format!("--set remote-cache-ca={keys_dir}/ca.pem");
    let identity = format!("--set remote-cache-identity={keys_dir}/identity.pem");
    let headers = format!("'GANTRY_REMOTE_HEADERS=authorization: Bearer {token}'");
    let run_with_token = |line: &str| {
        project.run_gantry(&format!("{headers} {line}")).assert_output_excludes(&token)
    };
    run_with_token(&format!("configure {server} {ca} {identity} {ENABLE_WRITE}")).assert_success();
    run_with_token("build -v --trace").assert_success().assert_output_contains("4 stored");
    run_with_token("test").assert_exit_code(1).assert_output_contains("PATH=");
    for line in ["lock", "explain", "explain remote-cache", "package --format tar"] {
        run_with_token(&format!("SOURCE_DATE_EPOCH=1 {line}")).assert_success();
    }
    for (path, bytes) in read_tree(project.root.parent().unwrap()) {
        assert!(!String::from_utf8_lossy(&bytes).contains(&token), "{path}");
    }
    assert!(!project.read_file("Gantry.lock").contains("remote"));

    keys.write_file("headers", format!("Authorization: Bearer {token}\r\n"));
    let headers_file = format!("--set remote-cache-headers={keys_dir}/headers");
    let run_build = |extra_arguments: String| {
        project
            .remove_build_and_step_cache()
            .assert_builds_to(&format!("build {server} {extra_arguments}"), 0)
    };
    run_build(format!("{ca} {identity} {headers_file}")).assert_output_contains("0 ran");
    run_build(format!("{ca} {identity}"))
        .assert_single_warning("Unauthenticated")
        .assert_output_contains("4 ran");
    run_build(format!("{ca} {headers_file}"))
        .assert_single_warning("cannot use")
        .assert_output_contains("4 ran");
    run_build(format!("{identity} {headers_file}"))
        .assert_single_warning("certificate")
        .assert_output_contains("4 ran");
}

#[test]
fn misplaced_token_is_rejected_and_not_printed() {
    let project = create_app_project("", "#define V 1");
    for arguments in [
        "--set remote-cache=grpcs://ci:s3cret@127.0.0.1:1",
        "--set remote-cache=grpcs://127.0.0.1:1/main?key=s3cret",
        "'--set=remote-cache-headers=authorization: Bearer s3cret'",
        "GANTRY_REMOTE_HEADERS=x-key:s3cret",
    ] {
        let output = project.run_gantry(&format!("configure {arguments}")).assert_rejected();
        output
            .assert_output_contains("environment variable GANTRY_REMOTE_HEADERS")
            .assert_output_excludes("s3cret");
        assert!(!project.has_file("build"));
    }
    let build = "build --set remote-cache=grpc://127.0.0.1:1";
    project
        .run_gantry(&format!("GANTRY_REMOTE_HEADERS=s3cret {build}"))
        .assert_rejected()
        .assert_output_excludes("s3cret");
    project
        .run_gantry(&format!("{build} --set remote-cache-ca=ca.pem"))
        .assert_rejected()
        .assert_output_contains("`grpcs://`");
    project
        .run_gantry("build --set remote-cache=http://127.0.0.1:1")
        .assert_rejected()
        .assert_output_contains("HOST:PORT");
}

#[test]
fn read_only_server_or_unknown_instance_warns_once() {
    let disable_updates =
        |config: String| config.replace("allow-updates: true", "allow-updates: false");
    let (server, project) = (
        Server::start_buildgrid(get_repository_root(), disable_updates).unwrap(),
        create_app_project("", "#define V 1"),
    );
    let build = format!("build {} {ENABLE_WRITE}", format_cache_settings(server.port));
    project.assert_builds_to(&build, 1).assert_single_warning("cannot write to the remote cache");
    project
        .remove_build_and_step_cache()
        .assert_builds_to(&build.replace("/main", "/mian"), 1)
        .assert_single_warning("mian");
}

#[test]
fn non_utf8_token_is_not_passed_to_tests() {
    use std::os::unix::ffi::OsStrExt;
    let project = Project::new("[targets.dump_env]\nkind = \"test\"\nsources = [\"dump_env.c\"]\n");
    project.write_file(
        "dump_env.c",
        "#include <stdlib.h>\nint main(void) { return !system(\"env\"); }",
    );
    let headers = std::ffi::OsStr::from_bytes(b"# Ren\xe9's\nx-key: s3cret");
    let output = CommandOutput::capture(
        project.create_gantry_command("test").env("GANTRY_REMOTE_HEADERS", headers),
    );
    output.assert_exit_code(1).assert_output_contains("PATH=").assert_output_excludes("s3cret");
}

#[test]
fn credential_files_are_excluded_from_source_tarball() {
    let project = create_app_project("", "#define V 0");
    project.write_file("token.txt", "x-key: s3cret").write_file("keys/me.pem", "s3cret");
    let files = "--set remote-cache-headers=./token.txt --set remote-cache-identity=keys/me.pem";
    project
        .run_gantry(&format!("SOURCE_DATE_EPOCH=1 package --format source {files}"))
        .assert_success();
    let listing = project.run_command("sh -c 'tar tf build/*/dist/*.tar.gz'").assert_success();
    listing
        .assert_output_contains("main.c")
        .assert_output_excludes("token.txt")
        .assert_output_excludes("me.pem");
}
