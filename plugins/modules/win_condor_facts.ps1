#!powershell
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

#AnsibleRequires -CSharpUtil Ansible.Basic
#AnsibleRequires -PowerShell ansible_collections.poolkeeper.htcondor.plugins.module_utils._windows.Entry

$spec = @{
    options = (Get-CondorInstallationOption) + @{
        gather_subset = @{ type = 'list'; elements = 'str'; default = @('all') }
        knobs = @{ type = 'list'; elements = 'str'; default = @() }
        fact_path = @{ type = 'path' }
    }
    supports_check_mode = $true
}
$module = [Ansible.Basic.AnsibleModule]::Create($args, $spec)

Invoke-CondorStep -Module $module -Step GatherFacts
