/** The variables that say where programs and their libraries are, and how they speak. None of these holds a secret. */
const HARMLESS = new RegExp(
  `^(?:${[
    "PATH|HOME|USER|LOGNAME|SHELL|TERM|TZ|LANG|LANGUAGE|LC_\\w+|XDG_(?:CACHE|CONFIG|DATA|STATE)_HOME",
    "(?:DY)?LD_LIBRARY_PATH|[A-Z]+SAN_OPTIONS|SSL_CERT_(?:FILE|DIR)|LOCALE_ARCHIVE|NIX_LD\\w*",
    "JAVA_HOME|CLASSPATH|NODE_PATH|NODE_V8_COVERAGE|NVM_DIR|VOLTA_HOME|DOTNET_ROOT|ERL_LIBS|PERL5LIB",
    "PYTHON(?:PATH|HOME|DONTWRITEBYTECODE)|VIRTUAL_ENV|CONDA_PREFIX|(?:PY|RB)ENV_(?:ROOT|VERSION)|GEM_(?:HOME|PATH)",
    "GO(?:ROOT|PATH|CACHE|COVERDIR)|(?:CARGO|RUSTUP)_HOME|RUST_BACKTRACE|LLVM_PROFILE_FILE|(?:ASDF|MISE)(?:_DATA)?_DIR",
  ].join("|")})$`,
);

/** What a node inherits from the calling shell. The rest would end up in its core files, and so in the run's folder. */
export function inheritedVariables(): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => HARMLESS.test(name)));
}
