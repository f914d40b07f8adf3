//! `cover`, `constraint`, and the explanation of failures.

use std::collections::BTreeSet;

use crate::project::Project;

const FOUR_BY_THREE: &str = "parameterize : solver = cg lu qr\nparameterize : n = 1 2 4\n\
                             parameterize : mesh = a b c\nparameterize : tol = lo mid hi\n";

/// Each listed instance's `name=value` parts.
fn instances(project: &Project, arguments: &str) -> Vec<Vec<String>> {
    let list = project.run(&format!("--list {arguments}")).exits(0).stdout;
    let parts = |id: &str| id.split('.').skip(1).map(str::to_owned).collect::<Vec<_>>();
    list.lines().map(parts).filter(|it| !it.is_empty()).collect()
}

fn pairs(instances: &[Vec<String>]) -> BTreeSet<(&String, &String)> {
    instances
        .iter()
        .flat_map(|it| it.iter().flat_map(move |a| it.iter().map(move |b| (a, b))))
        .collect()
}

#[test]
fn nine_instances_cover_the_pairs_of_eighty_one() {
    let project = Project::new();
    project.test("t", &format!("{FOUR_BY_THREE}cover : 2\ncover (options=nightly) : 3"), "");
    let (few, all) = (instances(&project, ""), instances(&project, "--cover all"));
    assert_eq!((few.len(), all.len(), pairs(&few)), (9, 81, pairs(&all)));
    assert_eq!(few, instances(&project, ""));
    let counts = ["--cover 1", "-o nightly", "--cover 9"].map(|it| instances(&project, it).len());
    assert_eq!(counts, [3, 27, 81]);
    project.run("--cover 0").exits(2);
}

#[test]
fn constraints_reach_into_groups_and_hold_without_cover() {
    let project = Project::new();
    let header = "parameterize : a,b = 1,x 2,x 3,y\nparameterize : c = 1 2 3\n\
                  parameterize : d = p q\nparameterize : e = 0 1\n\
                  constraint : IF [b] = \"x\" THEN [c] < 3; # why\nconstraint : [a] <> [c]";
    project.test("t", header, "");
    let (few, all) = (instances(&project, "--cover 2"), instances(&project, ""));
    let heads: BTreeSet<_> = all.iter().map(|it| it[..3].join(" ")).collect();
    assert_eq!(Vec::from_iter(heads), ["a=1 b=x c=2", "a=2 b=x c=1", "a=3 b=y c=1", "a=3 b=y c=2"]);
    assert!(all.len() == 16 && few.len() < 9 && few.iter().all(|it| all.contains(it)));
    assert_eq!(pairs(&few), pairs(&all));
}

#[test]
fn a_faulty_directive_is_shown_in_its_place() {
    for (directive, message) in [
        ("constraint : [solvr] = \"cg\"", "did you mean `solver`"),
        ("constraint : [n] > 9", "t.vvt:6"),
        ("cover : most", "expected `all`"),
        ("converges : err over m at order 2", "no parameter `m`"),
        ("converges : err over n", "at order NUMBER"),
        ("converges : err over n at order nan", "not a number"),
    ] {
        let project = Project::new();
        project.test("t", &format!("{FOUR_BY_THREE}{directive}"), "");
        project.run("--list").exits(1).says(message).says("t.vvt:6");
    }
}

#[test]
fn a_constraint_on_a_long_group_works_or_names_its_limit() {
    let rows: String = (0..3000).map(|it| format!(" {it},{}", it % 3)).collect();
    let header = |constraint| format!("parameterize : a,b ={rows}\nconstraint : {constraint}");
    let project = Project::new();
    project.test("t", &header("[b] = 1"), "");
    assert_eq!(instances(&project, "").len(), 1000);
    project
        .test("t", &header("[a] < 9"), "")
        .run("--list")
        .exits(1)
        .says("t.vvt:3")
        .says("`a` has 3000 values in a group of 3000 rows");
}

#[test]
fn a_product_past_any_limit_can_be_covered() {
    let project = Project::new();
    let header: String = (0..70).map(|it| format!("parameterize : p{it} = 0 1\n")).collect();
    project.test("t", &header, "").run("--list").exits(1).says("the limit is");
    assert!(instances(&project, "--cover 2").len() < 14);
}

#[test]
fn stages_stay_whole_and_analyze_gets_the_children_that_exist() {
    let project = Project::new();
    let header = "parameterize (staged) : s = 7 8\nparameterize (int) : a = 1 2\n\
                  parameterize : b = x y\ncover : 1\nanalyze : look.py";
    project.test("t", header, "echo $s >>seen").file(
        "look.py",
        "import vvtest_util as vvt\nfor it in vvt.CHILDREN:\n    \
         print(it['parameters']['a'] + 1, *open(it['directory'] + '/seen').read().split())",
    );
    project.run("").exits(0);
    assert_eq!(project.printed("t"), "2 7 8\n2 7 8\n3 7 8\n3 7 8");
}

#[test]
fn isolate_finds_the_pair_that_fails() {
    for mode in ["", "--batch", "-R --shard 1/1 -k notrun/fail/pass"] {
        let project = Project::new();
        project.test("t", &format!("{FOUR_BY_THREE}cover : 2"), "[ $solver$n != cg4 ]");
        project.run("").exits(1).says("    solver=cg and n=4\n").says("--isolate runs");
        let sure = "t fails whenever solver=cg and n=4\n";
        project.run(&format!("--isolate {mode}")).exits(1).says(sure);
        project.run("-i").exits(1).says(sure);
        assert!((10..30).contains(&project.results().split(' ').count()), "{}", project.results());
        assert_eq!(project.run("--isolate").exits(1).says(sure).started(), "");
    }
}

#[test]
fn a_member_of_a_group_is_named_once() {
    let project = Project::new();
    let group = "parameterize : f,g = 1,x 2,y\nconstraint : IF [g] = \"x\" THEN [n] < 4";
    project.test("t", &format!("{FOUR_BY_THREE}{group}\ncover : 2"), "[ $solver$g != luy ]");
    project.run("--isolate").exits(1).says("t fails whenever solver=lu and ").says("g=y\n");
}
