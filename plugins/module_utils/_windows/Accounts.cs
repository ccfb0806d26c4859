// Whose a SID is. Nothing here asks a domain controller, which may be out of reach.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Text.RegularExpressions;

namespace Poolkeeper
{
    public class Accounts
    {
        public const string GeneratedComment = "Dynamically created Condor account.";
        public readonly SlotNames Names;
        readonly IMachine machine;
        readonly Dictionary<string, Account> local;
        readonly Lazy<bool> isInDomain;

        public Accounts(IMachine machine, Installation condor)
        {
            this.machine = machine;
            local = machine.LocalAccounts().ToDictionary(account => account.Sid, Paths.Comparer);
            if (local.Count == 0) throw new PoolkeeperError("Windows listed no local account");
            isInDomain = new Lazy<bool>(() => machine.IsInDomain);
            Names = new SlotNames(PrefixOf(condor), Generated.Select(account => account.Name));
        }

        public IEnumerable<Account> Local { get { return local.Values; } }

        /// The accounts that starters have made. Whichever runs this module is never one.
        public IEnumerable<Account> Generated
        {
            get { return local.Values.Where(account => IsGenerated(account.Sid)); }
        }

        /// An account or group of a machine, a domain or Entra ID, as against one that is built into Windows.
        public static bool IsPrincipal(string sid)
        {
            return sid != null && Regex.IsMatch(sid, "^S-1-(5-21|12-1)-");
        }

        public string NameOf(string sid)
        {
            return sid != null && local.ContainsKey(sid) ? local[sid].Name : null;
        }

        public bool IsGenerated(string sid)
        {
            return NameOf(sid) != null && local[sid].Comment == GeneratedComment
                && local[sid].Name.StartsWith("condor-", StringComparison.OrdinalIgnoreCase) && !Paths.Same(sid, machine.OwnSid);
        }

        /// No account has this SID any more. Outside a domain, one with another prefix is from before the machine was cloned.
        public bool IsDeleted(string sid)
        {
            var match = Regex.Match(sid, @"^(S-1-5-21(?:-[0-9]+){3})-[1-9][0-9]{3,}\z");
            return match.Success && !local.ContainsKey(sid) && !Paths.Same(sid, machine.OwnSid)
                && (match.Groups[1].Value == machine.Sid || !isInDomain.Value);
        }

        static string PrefixOf(Installation condor)
        {
            try { return condor.Exists ? condor.ConfigOf("STARTER")["STARTD_RESOURCE_PREFIX"] : null; }
            catch (PoolkeeperError) { return null; } // then fewer folders are looked at
        }
    }
}
