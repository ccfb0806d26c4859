#!powershell
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

#AnsibleRequires -CSharpUtil Ansible.Basic
#AnsibleRequires -PowerShell ansible_collections.poolkeeper.htcondor.plugins.module_utils._windows.Entry

$methods = @{ survey = 'Survey'; clear = 'Clear'; try = 'Configure'; evaluate = 'Configure'; land = 'Configure' }
$spec = @{
    options = (Get-CondorSweepOption) + @{
        step = @{ type = 'str'; required = $true; choices = @('survey', 'clear', 'try', 'evaluate', 'land') }
        kinds = @{ type = 'dict' }
        clear = @{ type = 'list'; elements = 'str' }
        seen_before = @{ type = 'str' }
        name = @{ type = 'str' }
        text = @{ type = 'str' }
        knobs = @{ type = 'list'; elements = 'str' }
        fingerprint = @{ type = 'str' }
        journal = @{ type = 'dict' }
        arguments = @{ type = 'list'; elements = 'str' }
        environment = @{ type = 'dict' }
    }
    supports_check_mode = $true
}
$module = [Ansible.Basic.AnsibleModule]::Create($args, $spec)

Invoke-CondorStep -Module $module -Step $methods[$module.Params.step]
