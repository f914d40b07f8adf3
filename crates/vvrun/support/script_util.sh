# Helpers for test scripts, read by vvtest_util.sh. They need only a POSIX shell.

NUMCMDLINE=0
CMDLINE_VARS=
opt_analyze=0
for _vvrun_word in ${1+"$@"}; do
    NUMCMDLINE=$((NUMCMDLINE + 1))
    eval "CMDLINE_$NUMCMDLINE=\$_vvrun_word"
    CMDLINE_VARS="${CMDLINE_VARS:+$CMDLINE_VARS }CMDLINE_$NUMCMDLINE"
    [ "$_vvrun_word" != --execute-analysis-sections ] || opt_analyze=1
done

# True if the script was given this argument.
cmdline_option() {
    _vvrun_at=0
    while [ "$_vvrun_at" -lt "$NUMCMDLINE" ]; do
        _vvrun_at=$((_vvrun_at + 1))
        eval "_vvrun_word=\$CMDLINE_$_vvrun_at"
        [ "$_vvrun_word" != "$1" ] || return 0
    done
    return 1
}

have_diff=0

set_have_diff() {
    have_diff=1
}

exit_diff() {
    echo "*** exiting diff"
    exit "$diff_exit_status"
}

if_diff_exit_diff() {
    [ "$have_diff" = 0 ] || exit_diff
}

_vvrun_fail() {
    printf '*** %s\n' "$1"
    exit 1
}

# Notes a diff if two files differ. The test fails if they cannot be compared.
unixdiff() {
    [ $# = 2 ] || _vvrun_fail "unixdiff takes two files"
    diff -- "$1" "$2" || {
        [ $? = 1 ] || _vvrun_fail "cannot compare $1 with $2"
        printf '*** the files are different: %s and %s\n' "$1" "$2"
        set_have_diff
    }
}

# Compares a file with a reference beside the test, as the `compare` directive does. Rules such as
# rel=1e-6 may follow. A difference is noted, and vvrun takes it into the result in any case.
compare_files() {
    [ $# -ge 2 ] || _vvrun_fail "compare_files takes an output, a reference and any rules"
    "$(cat "$VVTESTSRC/vvrun-path")" --internal compare "$SRCDIR" "$@" || {
        [ $? = "$diff_exit_status" ] || _vvrun_fail "cannot compare $1 with $2"
        set_have_diff
    }
}

# Notes a diff if a file has more than so many lines. The test fails if it is missing.
nlinesdiff() {
    [ $# = 2 ] && [ -f "$1" ] || _vvrun_fail "nlinesdiff takes a file that exists, and a number"
    [ "$(grep -c '' <"$1")" -le "$2" ] || {
        printf '*** number of lines exceeded: %s has more than %s\n' "$1" "$2"
        set_have_diff
    }
}

# Edits a file with sed. A link becomes a real file, so that the source it leads to is kept.
sedfile() {
    _vvrun_file=$1
    shift
    case $1 in
        -*) ;;
        *) for _vvrun_word; do shift; [ "$_vvrun_word" = -e ] || set -- "$@" -e "$_vvrun_word"; done ;;
    esac
    cp -p -- "$_vvrun_file" "$_vvrun_file.sed$$" &&
        chmod -- u+w "$_vvrun_file.sed$$" &&
        sed "$@" <"$_vvrun_file" >"$_vvrun_file.sed$$" &&
        mv -f -- "$_vvrun_file.sed$$" "$_vvrun_file" || exit 1
}

analyze_only() {
    [ "$is_analysis_only" = 1 ] || [ "$opt_analyze" = 1 ]
}

# Asks vvrun, so that scripts and headers read expressions alike. A bad one fails the test.
_vvrun_holds() {
    _vvrun_status=0
    "$(cat "$VVTESTSRC/vvrun-path")" --internal holds "$@" || _vvrun_status=$?
    [ "$_vvrun_status" -le 1 ] || exit 1
    return "$_vvrun_status"
}

platform_expr() {
    _vvrun_holds platform "$*" "$PLATFORM"
}

option_expr() {
    _vvrun_holds option "$*" "$COMPILER" $OPTIONS
}

parameter_expr() {
    _vvrun_with_parameters _vvrun_holds parameter "$*"
}
