/* The real ceria-speech on corpora: Kaldi's lists, archives, segments and configuration files. */
#include "sound_files.h"

/* part FIRST COUNT prints those samples of in.wav, and one KEY FILE the archive of a single sound. */
#define FUNCTIONS                                                                                            \
    "part() { tail -c +$(($1 * 2 + 1)) in.raw | head -c $(($2 * 2)); }; "                                    \
    "one() { k=$1; shift; ceria-speech kaldi-fbank --key $k --format ark \"$@\" -; }; "

static const char *const same_lists[] = {
    "a in.wav\\nb two words.raw\\n",
    "\\357\\273\\277a\\tin.wav \\r\\n\\r\\n \\t\\r\\n  b \\t two words.raw",
    "a in.wav\\rb two words.raw\\r",
};

START_TEST(a_list_gives_the_archives_of_its_sounds_in_order) {
    assert_shell(FUNCTIONS "part 9000 4000 >'two words.raw'; printf '%s' >list; "
                           "{ one a in.wav; one b 'two words.raw'; } >want.ark; "
                           "ceria-speech kaldi-fbank scp:list ark:got.ark && cmp got.ark want.ark && "
                           "ceria-speech kaldi-fbank scp,s,cs:- ark:- <list | cmp - want.ark",
                 same_lists[_i]);
}
END_TEST

/* An entry is a key, a space, 15 bytes of header, and 23 floats for each frame. */
START_TEST(the_index_points_at_each_matrix) {
    ck_assert_str_eq(assert_shell(FUNCTIONS
                                  "part 0 560 >x.raw; part 0 9 >none.raw; "
                                  "ceria-speech kaldi-fbank x.raw none.raw in.wav ark,scp:f.ark,f.scp && "
                                  "ceria-speech kaldi-fbank in.wav ark,scp:g.ark,- && cat f.scp")
                         .out,
                     "in g.ark:3\nx f.ark:2\nnone f.ark:206\nin f.ark:224\n");
}
END_TEST

START_TEST(a_text_archive_has_kaldis_layout) {
    ck_assert_str_eq(
        assert_shell("head -c 1120 /dev/zero >x.raw; head -c 18 /dev/zero >y.raw; ceria-speech kaldi-fbank "
                     "--num-mel-bins=3 --use-log-fbank=false x.raw y.raw ark,t:-")
            .out,
        "x  [\n  0 0 0 \n  0 0 0 ]\ny  [ ]\n");
}
END_TEST

/* The long ones are written in pieces, and one of those fails after most of them. */
START_TEST(a_bad_sound_leaves_no_trace_in_the_archive) {
    assert_shell(
        FUNCTIONS
        "head -c 8400000 /dev/zero | cat in.raw - >long.raw; "
        "printf 'a in.wav\\nb gone.wav\\nc cat long.raw; exit 3 |\\nd cat long.raw |\\ne in.raw\\n' >list; "
        "set -- --raw --frame-shift 500; { one a \"$@\" in.wav; one d \"$@\" long.raw; one e \"$@\" in.raw; "
        "} >want");
    const shell_result result =
        shell("ceria-speech kaldi-fbank --raw --frame-shift 500 --allow-commands scp:list ark,scp:got,index");
    assert_exit(result, 1, "b: gone.wav: No such file");
    assert_exit(result, 1, "c: cat long.raw; exit 3 |: the command failed with status 3");
    assert_exit(result, 1, "2 of 5 files failed");
    assert_exit(
        shell("ceria-speech kaldi-fbank --raw --frame-shift 500 --allow-commands scp,p:list ark:- >piped"), 0,
        "gone.wav");
    ck_assert_str_eq(assert_shell("cmp got want && cmp piped want && cut -c1 index").out, "a\nd\ne\n");
}
END_TEST

/* The second recording is a command, which must run only once though its segments lie apart. */
START_TEST(segments_are_cut_at_the_nearest_samples) {
    assert_shell(
        FUNCTIONS
        "printf 'r in.wav\\nq echo >>runs; cat in.wav |\\nunused gone.wav\\n' >list; "
        "printf 'a q 0.5 1.00497\\r\\n\\nb\\tr 0.10004 0.2 0\\nc q 2 -1\\nd r 2.5 3.2\\n' >segments; "
        "{ part 8000 8080 | one a --raw -; part 1601 1599 | one b --raw -; "
        "part 32000 99999 | one c --raw -; part 40000 99999 | one d --raw -; } >want; "
        "ceria-speech kaldi-fbank --allow-commands --segments segments scp:list ark:got && "
        "cmp got want && echo | cmp - runs");
}
END_TEST

START_TEST(a_segment_may_choose_its_channel) {
    assert_shell(FUNCTIONS
                 "echo r in.raw >list; printf 'a r 0 -1 1\\nb r 0 -1\\n' >segments; "
                 "{ one a --raw-channels 2 --channel 1 in.raw; one b --raw-channels 2 in.raw; } >want; "
                 "ceria-speech kaldi-fbank --raw-channels 2 --segments segments scp:list ark:- | cmp - want");
}
END_TEST

START_TEST(open_files_do_not_grow_with_the_recordings) {
    ck_assert_str_eq(
        assert_shell(
            "for i in $(seq 300); do echo r$i in.wav; echo u$i r$i 1 1.03 >&3; done >list 3>segments; "
            "ulimit -n 60; ceria-speech kaldi-fbank --cpu 2 --segments segments scp:list "
            "ark,scp:got,- | wc -l")
            .out,
        "300\n");
}
END_TEST

START_TEST(the_command_line_counts_for_more_than_a_configuration) {
    assert_shell(
        "printf '\\357\\273\\277# mfcc\\r\\n\\r\\n--use-energy=false  # no energy\\r\\n\\t--num_ceps=5\\r\\n"
        "--num-mel-bins=30\\r\\n--allow-downsample=true\\r\\n--channel=7\\r\\n--htk-compat' >a.conf; "
        "echo --low-freq=40 >b.conf; "
        "ceria-speech kaldi-mfcc --num-mel-bins=40 --channel 0 --config=a.conf --config b.conf in.wav "
        "got.npy && "
        "ceria-speech kaldi-mfcc --use-energy=false --num-ceps=5 --num-mel-bins=40 --htk-compat "
        "--low-freq=40 "
        "in.wav want.npy && cmp got.npy want.npy");
}
END_TEST

START_TEST(files_with_one_name_keep_their_folders) {
    ck_assert_str_eq(
        assert_shell(
            "mkdir -p all/spk1 all/spk2/day; cp in.wav all/spk1/001.wav; "
            "head -c 8000 in.raw >all/spk2/day/001.raw; cp in.wav all/spk2/002.wav; cd all/spk1; "
            "ceria-speech kaldi-fbank --output-dir ../../out 001.wav ../spk2/./day/001.raw "
            "\"$PWD\"/../spk2/002.wav && "
            "ceria-speech kaldi-fbank --output-dir ../../flat 001.wav ../spk2/002.wav && cd ../.. && "
            "ceria-speech kaldi-fbank all/*/001.wav all/*/*/001.raw ark,scp:x,- | cut -d' ' -f1 && "
            "cmp out/spk1/001.npy out/spk2/002.npy && ! cmp -s out/spk1/001.npy out/spk2/day/001.npy && ls "
            "flat")
            .out,
        "spk1/001\nspk2/day/001\n001.npy\n002.npy\n");
}
END_TEST

#define WITH_SEGMENTS "--segments x scp:list ark:old"

static const struct {
    const char *text, *arguments; /* the text is that of the file x */
    int status;
    const char *message;
} failures[] = {
    {"a in.wav\\n\\nb touch ran |\\n", "scp:x ark:old", 1, "x: line 3: the entry of b is a shell command"},
    {"a in.wav\\r\\nb,in.wav\\r\\n", "scp:x ark:old", 1, "x: line 2: 'b,in.wav' must be followed by"},
    {"a in.wav\\nb in.wav\\na in.raw\\n", "scp:x ark:old", 1, "x: the key a occurs twice"},
    {"\\n", "scp:x ark:old", 1, "x: it has no entries"},
    {"\\377\\376a\\0", "scp:x ark:old", 1, "UTF-16"},
    {"a gone.wav", "scp,p:x ark:old", 1, "1 of 1 files failed"},
    {"a old", "scp:x ark:old", 2, "would replace the input old"},
    {"a/../../b in.wav", "--output-dir new scp:x", 2, "would lead out of --output-dir"},
    {"a exit 4 |", "--allow-commands scp:x ark:old", 1, "the command failed with status 4"},
    {"a yes |", "--allow-commands scp:x ark:old", 1, "not sound of a known format"},
    {"a r 0 1\\nb q 0 1", WITH_SEGMENTS, 1, "x: line 2: the recording q is not in the list"},
    {"a r 0", WITH_SEGMENTS, 1, "line 1: a segment is UTTERANCE RECORDING START END"},
    {"a r 0,5 1", WITH_SEGMENTS, 1, "not '0,5'"},
    {"a r 1 1", WITH_SEGMENTS, 1, "cannot go from 1 to 1 s"},
    {"a r 0 1 A", WITH_SEGMENTS, 1, "not 'A'"},
    {"a r 0 1 1", WITH_SEGMENTS, 1, "a: in.wav: there is no channel 1"},
    {"a r 2.99 3.1", WITH_SEGMENTS, 1, "starts at 2.99 s, but the recording has only 2.99 s"},
    {"a r 2 3.5", WITH_SEGMENTS, 1, "ends at 3.5 s"},
    {"", "--segments x in.wav ark:old", 2, "--segments needs the list"},
    {"#\\nnum-mel-bins=40", "--config x in.wav ark:old", 2, "x: line 2: 'num-mel-bins' is not an option"},
    {"\\n--num-mel-bins", "--config x in.wav ark:old", 2, "x: line 2: num-mel-bins needs a value"},
    {"\\n--allow-commands", "--config x scp:list ark:old", 2, "has no option allow-commands"},
    {"", "scp:list out.npy", 2, "need --output-dir, or an archive"},
    {"", "scp:list ark,scp:old,list", 2, "would replace the input list"},
    {"", "scp:list ark,scp:old,./old", 2, "the archive and its index are both"},
    {"", "scp:list ark,scp:-,old", 1, "must be an ordinary file"},
    {"", "scp:list scp,ark:a,b", 2, "must be ark:FILE or ark,scp:FILE,LIST"},
    {"", "scp:list ark,z:old", 2, "unknown"},
    {"", "scp:list 'ark:| touch ran'", 2, "no command is run here"},
    {"", "ark:x ark:old", 2, "archives of sound cannot be read"},
    {"", "in.wav in.raw ark:old", 1, "the key in occurs twice"},
    {"", "'a b.wav' a0.wav a_b.wav ark:old", 1, "occurs twice, since a space in a key becomes '_'"},
};

START_TEST(a_wrong_list_is_explained_and_changes_no_file) {
    assert_exit(shell("echo r in.wav >list; echo old >old; printf '%s' >x; ceria-speech kaldi-fbank %s",
                      failures[_i].text, failures[_i].arguments),
                failures[_i].status, failures[_i].message);
    ck_assert_str_eq(assert_shell("cat old; ls -A").out, "old\nin.raw\nin.wav\nlist\nold\nx\n");
}
END_TEST

START_TEST(a_full_disk_ends_the_batch_at_once) {
    const shell_result result = shell(
        "for i in $(seq 200); do echo $i in.wav; done | ceria-speech kaldi-fbank scp,p:- ark:/dev/full");
    ck_assert_int_eq(result.status, 1);
    ck_assert_str_eq(result.err, "ceria-speech: /dev/full: No space left on device\n");
}
END_TEST

void add_tests(TCase *tests) {
    use_speech_folder(tests);
    add_table_test(tests, a_list_gives_the_archives_of_its_sounds_in_order, same_lists);
    tcase_add_test(tests, the_index_points_at_each_matrix);
    tcase_add_test(tests, a_text_archive_has_kaldis_layout);
    tcase_add_test(tests, a_bad_sound_leaves_no_trace_in_the_archive);
    tcase_add_test(tests, segments_are_cut_at_the_nearest_samples);
    tcase_add_test(tests, a_segment_may_choose_its_channel);
    tcase_add_test(tests, open_files_do_not_grow_with_the_recordings);
    tcase_add_test(tests, the_command_line_counts_for_more_than_a_configuration);
    tcase_add_test(tests, files_with_one_name_keep_their_folders);
    add_table_test(tests, a_wrong_list_is_explained_and_changes_no_file, failures);
    tcase_add_test(tests, a_full_disk_ends_the_batch_at_once);
}
