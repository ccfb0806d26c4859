// Hands the cases of tests/policy_cases.yml to the shipped classes. policy_cases.ps1 is its module.
using System.Collections;
using System.Linq;

namespace Poolkeeper
{
    public class PolicyCases
    {
        readonly Options options;

        public PolicyCases(IMachine machine, IDictionary parameters, bool checkMode)
        {
            options = new Options(parameters);
        }

        public Map Read()
        {
            object meant = options.Word("reader") switch
            {
                "duration" => options.Duration("typed"),
                "age" => options.Age("typed"),
                "time_limit" => options.TimeLimit("typed"),
                "count" => options.Count("typed"),
                "percent" => options.Percent("typed"),
                "flag" => options.Flag("typed"),
                _ => Text.Format("{0:yyyy-MM-dd}", options.Day("typed")),
            };
            return new Map { { "meant", meant } };
        }

        public Map Run()
        {
            var policy = new Policy(options, options, "EP1.example.org");
            var findings = options.Items("leaks").Select(leak => policy.Screen(FindingOf(new Options(leak)))).ToList();
            var look = new Look { Findings = findings, Healthy = options.Count("live_jobs"), LiveJobs = options.Count("live_jobs") };
            policy.HoldBack(look);
            var result = new Map { { "judged", look.Findings.Select(finding => finding.AsResult("ep1.example.org")).ToList() } };
            Results.AddEffects(result, new[] { look }, findings.Count);
            return result;
        }

        static Finding FindingOf(Options leak)
        {
            var finding = new Finding
            {
                Id = leak.Word("id"), Kind = "trial", Subject = "thing", Owner = leak.Word("owner"), AgeSeconds = leak.Count("age"),
                Slots = new[] { leak.Word("slot") }, Commands = new[] { leak.Verbatim("command") }, Paths = new[] { leak.Word("path") },
                Job = leak.Word("job"), HeldBy = leak.Word("held_by"),
            };
            return finding.Judged(leak.Word("verdict"), "owner_gone", "It leaked.");
        }
    }
}
