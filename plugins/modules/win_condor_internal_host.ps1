#!powershell
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

#AnsibleRequires -CSharpUtil Ansible.Basic
#AnsibleRequires -PowerShell ansible_collections.poolkeeper.htcondor.plugins.module_utils._windows.Entry

$spec = @{
    options = (Get-CondorSweepOption) + @{
        step = @{ type = 'str'; required = $true; choices = @('survey', 'clear', 'configure') }
        kinds = @{ type = 'dict' }
        clear = @{ type = 'list'; elements = 'str' }
        seen_before = @{ type = 'str' }
        request = @{ type = 'dict' }
    }
    no_log = $true  # or the event log would get the drop-in file, secrets included
    supports_check_mode = $true
}
$module = [Ansible.Basic.AnsibleModule]::Create($args, $spec)

Invoke-CondorStep -Module $module -Step $module.Params.step
