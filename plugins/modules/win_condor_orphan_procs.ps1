#!powershell
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

#AnsibleRequires -CSharpUtil Ansible.Basic
#AnsibleRequires -PowerShell ansible_collections.poolkeeper.htcondor.plugins.module_utils._windows.Entry

$spec = @{
    options = (Get-CondorSweepOption) + @{
        min_age = @{ type = 'str'; default = '10m' }
        budget_count = @{ type = 'int'; default = 25 }
        budget_percent = @{ type = 'float'; default = 50 }
    }
    supports_check_mode = $true
}
$module = [Ansible.Basic.AnsibleModule]::Create($args, $spec)

Invoke-CondorStep -Module $module -Step CleanOrphans
