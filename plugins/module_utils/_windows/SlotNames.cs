// The names that HTCondor gives its accounts, and that Windows gives their profile folders. A name alone proves nothing.
using System.Collections.Generic;
using System.Linq;
using System.Text.RegularExpressions;

namespace Poolkeeper
{
    public class SlotNames
    {
        public const string Temporary = "TEMP";
        const int SlotLength = 9;
        const RegexOptions AnyCase = RegexOptions.IgnoreCase | RegexOptions.CultureInvariant;
        // A name that is taken gets a machine's or domain's name, of up to 15 characters, and then numbers.
        const string Suffix = @"(?:\.(?<machine>[^.\s]{1,15}))?(?:\.[0-9]{3})*\z";
        static readonly Regex ByHand = new Regex(@"^(bak|backup|copy|keep|old|orig|saved?)\z", AnyCase);
        readonly Regex folder;

        /// `prefix` is STARTD_RESOURCE_PREFIX, if it is known. `accounts` are those that HTCondor is proved to have made.
        public SlotNames(string prefix, IEnumerable<string> accounts)
        {
            var slots = new[] { "slot", prefix }.Where(one => !string.IsNullOrEmpty(one)).Select(SlotPattern);
            var names = slots.Select(slot => "condor-(?:reuse-)?" + slot)
                .Concat(new[] { "condor-reuse-vm[0-9]+", "condor-run-[0-9]+", Temporary })
                .Concat(accounts.Select(Regex.Escape));
            folder = new Regex("^(?<account>" + string.Join("|", names) + ")" + Suffix, AnyCase);
        }

        /// The account that a starter uses, from the suffix of its log.
        public static string AccountOfSlot(string slot)
        {
            return "condor-" + (slot.Length > SlotLength ? slot.Substring(0, SlotLength) : slot);
        }

        public static string SlotOfAccount(string account)
        {
            return Regex.Replace(account, "^condor-(reuse-)?", "", AnyCase);
        }

        /// The account that a folder is named after, TEMP, or null.
        public string AccountOf(string name)
        {
            var match = folder.Match(name);
            if (!match.Success) return null;
            string account = match.Groups["account"].Value;
            return Paths.Same(account, Temporary) ? Temporary : account.ToLowerInvariant();
        }

        public bool IsSlotFolder(string name)
        {
            string account = AccountOf(name);
            return account != null && account != Temporary;
        }

        public bool LooksRenamed(string name, string machine)
        {
            string suffix = folder.Match(name).Groups["machine"].Value;
            return ByHand.IsMatch(suffix) && !Paths.Same(suffix, machine);
        }

        /// Cutting a slot's name can leave it ending in an underscore, or without any number.
        static string SlotPattern(string prefix)
        {
            if (prefix.Length >= SlotLength) return Regex.Escape(prefix.Substring(0, SlotLength));
            int digits = SlotLength - prefix.Length - 1;
            return Regex.Escape(prefix) + "(?:[0-9]+(?:_[0-9]+)?" + (digits > 0 ? "|[0-9]{" + digits + "}_" : "") + ")";
        }
    }
}
