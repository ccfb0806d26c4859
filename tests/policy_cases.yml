---
# What the policy decides, in Python (_core) and in C# (_windows). Both run every case here:
# tests/unit/on_hosts/test_policy_cases.py and tests/windows/test_policy.py.
# Where the two are meant to differ, a case has `windows`, with the other outcome and the reason.

# By reader: what is typed and what it means, then what is refused.
values:
  duration:
    reads: [
      [0, 0], ["0", 0], ["45", 45], [90s, 90], [" 30M\r\n", 1800], [30min, 1800], [1.5 h, 5400], [7D, 604800],
      [2w, 1209600], [0000000000000000007s, 7], [36500d, 3153600000],
    ]
    refuses: ["", soon, "-1", "1e9", "1,5h", ".5h", 10 minutes, 1h30m, 1y, 36501d, "\u0663d", "5\u00a0m"]
  age:
    reads: [[0, 0], ["0.0", 0], [0M, 0], [90s, 90], [30m, 1800], [6 MIN, 360], [7D, 604800], [26w, 15724800]]
    refuses: ["", soon, 7, "7", "0.5", 6M, "6 M\r\n", 6mo, -1h, 36501d]
  time_limit:
    reads: [["0.1", 0.1], [60, 60], [15m, 900], [1d, 86400]]
    refuses: [0, 0s, 86401, 2d, never]
  count:
    reads: [[0, 0], [" 12\r\n", 12], ["007", 7], ["2147483647", 2147483647]]
    refuses: ["", "-1", "+1", "1.0", "1,000", "1e3", many, "1234567890123456789"]
  percent:
    reads: [[0, 0], [100, 100], [12.5, 12.5], ["12.5%", 12.5], [" 50 % ", 50], [".5", 0.5], ["1e1", 10]]
    refuses: ["", "%", "50%%", "-1", "100.1", "12,5", "1_0", "\u0663", nan, inf, half]
  flag:
    reads: [
      [true, true], ["true", true], ["Yes", true], ["ON", true], ["1", true], [1, true], [" true\r\n", true],
      [false, false], ["False", false], ["no", false], ["off", false], ["0", false], [0, false],
    ]
    refuses: ["", maybe, "2"]
  day:
    reads: [
      ["2027-01-31", "2027-01-31"], [2027/1/31, "2027-01-31"], [" 2027.01.31\r\n", "2027-01-31"],
      ["2028-02-29", "2028-02-29"], ["2027-01-31T23:00:00Z", "2027-01-31"], ["2027-01-31 6:00", "2027-01-31"],
    ]
    refuses: [01/02/2027, 31.1.2027, "27-01-31", "2027-02-29", "2027-13-01", "20270131", tomorrow]

# ROOT stands for /srv or C:, and TODAY and YESTERDAY for those dates. A finding's path gets its host's separator.
# Unless a case says otherwise, each finding is this leak, of a job of its own, and the options are these.
leak:
  verdict: leak
  age: 7200
  owner: alice
  slot: slot1_2
  command: sccache --start [x]
  path: ROOT/condor/execute/dir_7
options: {min_age: 1h, budget_count: 100, budget_percent: 100}

# A rule, and whether it protects that leak.
exclusions:
  - {rule: {owner: alice}, protects: true}
  - {rule: {owner: " ALICE\r\n"}, protects: true}
  - {rule: {owner: "al*"}, protects: true}
  - {rule: {owner: "alic?"}, protects: true}
  - {rule: {owner: "[a-c]lice"}, protects: true}
  - {rule: {owner: "[!a]lice"}, protects: false}
  - {rule: {owner: "[z-a]lice"}, protects: false}
  - {rule: {owner: alic}, protects: false}
  - {rule: {owner: a.ice}, protects: false}
  - {rule: {owner: "*"}, leak: {owner: null}, protects: false}
  # The leak's names have no domain or host, so the pattern's cannot speak against it.
  - {rule: {owner: alice@pool.test}, protects: true}
  - {rule: {owner: "*@pool.test"}, protects: true}
  - {rule: {owner: "@pool.test"}, protects: true}
  - {rule: {owner: bob@pool.test}, protects: false}
  - {rule: {slot: slot1_2@ep1.pool.test}, protects: true}
  - {rule: {slot: slot1_3@ep1.pool.test}, protects: false}
  - {rule: {slot: SLOT1_*}, protects: true}
  - {rule: {slot: slot1}, protects: false}
  - {rule: {command: sccache}, protects: true}
  - {rule: {command: sccache}, leak: {command: ROOT/bin/sccache}, protects: true}
  - {rule: {command: "*--start*"}, protects: true}
  - {rule: {command: "sccache --start [x]"}, protects: true}
  - {rule: {command: 'odd\x1b'}, leak: {command: "odd\e"}, protects: true}
  - {rule: {command: cache}, protects: false}
  - {rule: {path: ROOT/condor/execute/dir_7}, protects: true}
  - {rule: {path: ROOT/condor/}, protects: true}
  - {rule: {path: ROOT/condor//log/../execute}, protects: true}
  - {rule: {path: "*/dir_7"}, protects: true}
  - {rule: {path: "ROOT/condor/execute/dir_[0-9]"}, protects: true}
  - {rule: {path: "ROOT/condor/execute/dir_7/out/*.txt"}, protects: true}
  - {rule: {path: "ROOT/condor/execute/*/out"}, protects: false}
  - {rule: {path: ROOT/condor/execute/dir_77}, protects: false}
  - {rule: {path: ROOT/condor/exec}, protects: false}
  - {rule: {owner: alice, slot: slot1_2, command: sccache, path: ROOT/condor}, protects: true}
  - {rule: {owner: alice, slot: slot2}, protects: false}
  - {rule: {owner: alice, reason: a study, until: 2999/1/31}, protects: true}
  - {rule: {owner: alice, until: TODAY}, protects: true}
  - {rule: {owner: alice, until: YESTERDAY}, protects: false}
  - {rule: {owner: alice, until: ""}, protects: true}
  - {rule: {path: '\\server\share'}, protects: false}
  - rule: {command: SCCACHE}
    protects: false
    windows: {protects: true, because: Windows ignores letter case}
  - rule: {path: ROOT/Condor}
    protects: false
    windows: {protects: true, because: Windows ignores letter case}
  - rule: {path: 'C:\condor\execute'}
    protects: false
    windows: {protects: true, because: "A mixed inventory shares its rules, and only Windows has drives"}
  - rule: {path: /srv/condor/execute}
    protects: true
    windows: {protects: false, because: "A mixed inventory shares its rules, and a Windows path has a drive"}
  - rule: {owner: 'NODE7\alice'}
    protects: false
    windows: {protects: true, because: Windows writes an account with its domain in front}
  - rule: {command: my tool}
    leak: {command: '"ROOT/Program Files/my tool.exe" --start'}
    protects: false
    windows: {protects: true, because: "Windows quotes a program's path, and people leave out .exe"}

refused_selections:
  - only_owners: []
  - only_owners: [" "]
  - only_owners: [alice bob]
  - only_owners: ["@example.org"]
  - only_groups: ""
  - only_slots: [slot1@]

refused_rules:
  - {}
  - {reason: no pattern}
  - {owner: " "}
  - {owner: alice, slot: ""}
  - {user: alice}
  - {path: dir_7}
  - {path: "C:condor"}
  - {owner: alice, until: 01/02/2027}

# `ends` has, for each finding, its reason if it is kept or held back, and else `due` or its verdict.
# Findings have the ids 1, 2 and so on. `live_jobs` are the host's healthy ones.
runs:
  a leak waits for the minimum age:
    leaks: [{age: 0}, {age: 3599}, {age: 3600}]
    ends: [too_young, too_young, due]
    qualifies_in_seconds: [3600, 1, null]
  the wait is rounded up:
    options: {min_age: 90.5s}
    leaks: [{age: 90}, {age: 91}]
    ends: [too_young, due]
    qualifies_in_seconds: [1, null]
  a minimum age of 0 keeps nothing:
    options: {min_age: "0"}
    leaks: [{age: 0}]
    ends: [due]
  an exclusion comes before the age:
    options: {exclude: [{owner: alice}]}
    leaks: [{age: 0}, {owner: bob, age: 0}]
    ends: [excluded, too_young]
    qualifies_in_seconds: [null, 3600]
  any of several rules protects, and the first that does is named:
    options: {exclude: [{owner: carol}, {slot: slot1_2, reason: a study, until: 2999/1/31}, {owner: "[ab]*"}]}
    leaks: [{}, {owner: bob, slot: slot2}, {owner: dave, slot: slot2}]
    ends: [excluded, excluded, due]
  what is unknown stays unknown:
    options: {exclude: [{owner: alice}], budget_count: 0, budget_percent: 0, only: []}
    leaks: [{verdict: unknown, age: 0}]
    ends: [unknown]
  advice is given whatever the limits:
    options: {exclude: [{owner: bob}]}
    leaks: [{verdict: advice, age: 0}, {verdict: advice, owner: bob}, {verdict: advice}]
    ends: [advice, advice, advice]
    windows:
      ends: [too_young, excluded, advice]
      because: A leaked execute directory is advice there, as it is never cleared, and has the limits of a leak
  a budget trips when its count and its share are both passed:
    options: {budget_count: 2, budget_percent: 74.5}
    live_jobs: 1
    leaks: [{}, {}, {}]
    ends: [budget, budget, budget]
  a count that is only reached trips nothing:
    options: {budget_count: 3, budget_percent: 0}
    leaks: [{}, {}, {}]
    ends: [due, due, due]
  a share that is only reached trips nothing:
    options: {budget_count: 0, budget_percent: 75}
    live_jobs: 1
    leaks: [{}, {}, {}]
    ends: [due, due, due]
  a share of 12.5 percent is told alike:
    options: {budget_count: 0, budget_percent: 0}
    live_jobs: 7
    leaks: [{}]
    ends: [budget]
  a budget counts jobs and not findings:
    options: {budget_count: 1, budget_percent: 0}
    leaks: [{job: "7.0"}, {job: "7.0"}]
    ends: [due, due]
  what another leak holds is counted with that one:
    options: {budget_count: 1, budget_percent: 0}
    leaks: [{}, {held_by: "1"}]
    ends: [due, due]
  what is kept does not count:
    options: {budget_count: 1, budget_percent: 0, exclude: [{owner: bob}]}
    leaks: [{}, {age: 0}, {owner: bob}]
    ends: [due, too_young, excluded]
  lifting the budgets lifts nothing else:
    options: {budget_count: 0, budget_percent: 0, ignore_budgets: true, exclude: [{owner: bob}], only: ["1", "2", "3"]}
    leaks: [{}, {age: 0}, {owner: bob}, {}]
    ends: [due, too_young, excluded, not_listed]
  only approved ids are due:
    options: {only: ["\uFEFF2\r\n", "9"]}
    leaks: [{}, {}]
    ends: [not_listed, due]
  an empty list approves nothing:
    options: {only: []}
    leaks: [{}]
    ends: [not_listed]
  a list of ids does not lift a budget, which counts the others too:
    options: {budget_count: 1, budget_percent: 0, only: ["1"]}
    leaks: [{}, {}]
    ends: [budget, budget]
  only the named owners are due, and no leak without one:
    options: {only_owners: [alice, "c*"]}
    leaks: [{}, {owner: bob}, {owner: carol}, {owner: alice2}, {owner: null}]
    ends: [due, not_selected, due, not_selected, not_selected]
  a pattern for everybody does not select what is nobody's:
    options: {only_owners: ["*"]}
    leaks: [{owner: null}]
    ends: [not_selected]
  the job's owner counts, and not the account that it ran as:
    options: {only_owners: [alice]}
    leaks:
      - {owner: nobody, origin: {user: alice@far.org}}
      - {origin: {user: bob}}
      - {origin: {mixed_accounts: [alice, bob]}}
    ends: [due, not_selected, not_selected]
    windows: {ends: [not_selected, due, due], because: Nothing there names the job}
  an owner's domain must be the same:
    options: {only_owners: [alice@Example.org, "*@far.org"]}
    leaks: [{}, {owner: alice@example.org}, {owner: alice@near.org}, {owner: bob}, {owner: bob@far.org}]
    ends: [due, due, not_selected, not_selected, due]
    windows:
      ends: [not_selected, due, not_selected, not_selected, due]
      because: Its accounts are local, and of no UID_DOMAIN
  a group takes in its subgroups, and no group that only begins alike:
    options: {only_groups: [Group_A]}
    leaks: [{origin: {group: group_a}}, {origin: {group: group_a.sub}}, {origin: {group: group_ab}}, {}]
    ends: [due, due, not_selected, not_selected]
    windows: {ends: [not_selected, not_selected, not_selected, not_selected], because: Nothing there names the job}
  a job is not its cluster, nor one that only begins alike:
    options: {only_jobs: "12.1,7"}
    leaks: [{origin: {job: "12.1"}}, {origin: {job: "7.3"}}, {origin: {job: "12.10"}}, {origin: {job: "12"}}, {}]
    ends: [due, due, not_selected, not_selected, not_selected]
    windows:
      ends: [not_selected, not_selected, not_selected, not_selected, not_selected]
      because: Nothing there names the job
  a job with its schedd is no other schedd's:
    options: {only_jobs: ["ap1#12.0#1798607572"]}
    leaks: [{origin: {job: "12.0", schedd: ap1.org}}, {origin: {job: "12.0", schedd: ap2.org}}, {origin: {job: "12.0"}}]
    ends: [due, not_selected, not_selected]
    windows: {ends: [not_selected, not_selected, not_selected], because: Nothing there names the job}
  an id that two schedds have selects neither:
    options: {only_jobs: ["12.0"]}
    leaks: [{origin: {job: "12.0", schedd: ap1}}, {origin: {job: "12.0", schedd: ap2}}]
    ends: [ambiguous_job, ambiguous_job]
    windows: {ends: [not_selected, not_selected], because: Nothing there names the job}
  only the named slots are due, and not their namesakes on another host:
    options: {only_slots: [slot1_2@ep1.example.org, slot1_3@ep2.example.org, "slot2_*", slot3@EP1]}
    leaks: [{}, {slot: slot1_3}, {slot: slot1_20}, {slot: slot2_1}, {slot: slot3}]
    ends: [due, not_selected, not_selected, due, due]
  a slot's host must be of the named domain:
    options: {only_slots: ["*@*.gpu.example.org", slot1_2@ep1.example.com]}
    leaks: [{}]
    ends: [not_selected]
  a short name that two schedds have selects neither:
    options: {only_jobs: ["ap1#12.0"]}
    leaks: [{origin: {job: "12.0", schedd: ap1.a.org}}, {origin: {job: "12.0", schedd: ap1.b.org}}]
    ends: [ambiguous_job, ambiguous_job]
    windows: {ends: [not_selected, not_selected], because: Nothing there names the job}
  a leak must match each list:
    options: {only_owners: [alice], only_slots: [slot1_2], only: ["1", "2", "3"]}
    leaks: [{}, {owner: bob}, {slot: slot1_3}, {}]
    ends: [due, not_selected, not_selected, not_listed]
  a selection overrides no exclusion and no minimum age:
    options: {only_owners: [alice], exclude: [{slot: slot1_3}]}
    leaks: [{slot: slot1_3}, {age: 0}]
    ends: [excluded, too_young]
  a selection does not lift a budget, which counts the others too:
    options: {budget_count: 1, budget_percent: 0, only_owners: [alice]}
    leaks: [{}, {owner: bob}]
    ends: [budget, not_selected]
  an exclusion protects the job's owner and the account alike:
    options: {exclude: [{owner: bob}]}
    leaks:
      - {owner: nobody, origin: {user: bob@far.org}}
      - {owner: bob, origin: {user: alice}}
      - {origin: {mixed_accounts: [alice, bob]}}
    ends: [excluded, excluded, excluded]
    windows: {ends: [due, excluded, due], because: Nothing there names the job}
  a look that tells of nothing is warned about:
    leaks: [{verdict: unknown}, {verdict: unknown}]
    ends: [unknown, unknown]
    warnings: [Nothing could be checked for trial. It leaked.]
  one that saw something healthy is not:
    live_jobs: 1
    leaks: [{verdict: unknown}]
    ends: [unknown]
    warnings: []
  nor is one that found something else:
    leaks: [{verdict: unknown}, {age: 0}]
    ends: [unknown, too_young]
    warnings: []
  nor one that found nothing:
    leaks: []
    ends: []
    warnings: []
