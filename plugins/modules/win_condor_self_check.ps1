#!powershell
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

#AnsibleRequires -CSharpUtil Ansible.Basic
#AnsibleRequires -CSharpUtil ansible_collections.poolkeeper.htcondor.plugins.module_utils._windows.self_check.AccountChecks
#AnsibleRequires -CSharpUtil ansible_collections.poolkeeper.htcondor.plugins.module_utils._windows.self_check.FileChecks
#AnsibleRequires -CSharpUtil ansible_collections.poolkeeper.htcondor.plugins.module_utils._windows.self_check.SelfCheck
#AnsibleRequires -PowerShell ansible_collections.poolkeeper.htcondor.plugins.module_utils._windows.Entry

$spec = @{
    options = (Get-CondorInstallationOption) + @{
        scratch_dir = @{ type = 'path' }
        make_account = @{ type = 'bool'; default = $false }
    }
    supports_check_mode = $true
}
$module = [Ansible.Basic.AnsibleModule]::Create($args, $spec)
$module.Result.powershell = $PSVersionTable.PSVersion.ToString()

Invoke-CondorStep -Module $module -Class ([Poolkeeper.SelfCheck]) -Step Run
