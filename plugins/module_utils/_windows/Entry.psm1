# Where Ansible meets the collection's code on a Windows host. Like all of module_utils, this is private.

#AnsibleRequires -CSharpUtil Ansible.Basic
#AnsibleRequires -CSharpUtil ansible_collections.poolkeeper.htcondor.plugins.module_utils._windows.Accounts
#AnsibleRequires -CSharpUtil ansible_collections.poolkeeper.htcondor.plugins.module_utils._windows.ConfigFile
#AnsibleRequires -CSharpUtil ansible_collections.poolkeeper.htcondor.plugins.module_utils._windows.Daemons
#AnsibleRequires -CSharpUtil ansible_collections.poolkeeper.htcondor.plugins.module_utils._windows.Exclusions
#AnsibleRequires -CSharpUtil ansible_collections.poolkeeper.htcondor.plugins.module_utils._windows.ExecuteDirs
#AnsibleRequires -CSharpUtil ansible_collections.poolkeeper.htcondor.plugins.module_utils._windows.Facts
#AnsibleRequires -CSharpUtil ansible_collections.poolkeeper.htcondor.plugins.module_utils._windows.Finding
#AnsibleRequires -CSharpUtil ansible_collections.poolkeeper.htcondor.plugins.module_utils._windows.HostState
#AnsibleRequires -CSharpUtil ansible_collections.poolkeeper.htcondor.plugins.module_utils._windows.Installation
#AnsibleRequires -CSharpUtil ansible_collections.poolkeeper.htcondor.plugins.module_utils._windows.Machine
#AnsibleRequires -CSharpUtil ansible_collections.poolkeeper.htcondor.plugins.module_utils._windows.Observations
#AnsibleRequires -CSharpUtil ansible_collections.poolkeeper.htcondor.plugins.module_utils._windows.Options
#AnsibleRequires -CSharpUtil ansible_collections.poolkeeper.htcondor.plugins.module_utils._windows.OrphanCleaner
#AnsibleRequires -CSharpUtil ansible_collections.poolkeeper.htcondor.plugins.module_utils._windows.OrphanJudge
#AnsibleRequires -CSharpUtil ansible_collections.poolkeeper.htcondor.plugins.module_utils._windows.Paths
#AnsibleRequires -CSharpUtil ansible_collections.poolkeeper.htcondor.plugins.module_utils._windows.Policy
#AnsibleRequires -CSharpUtil ansible_collections.poolkeeper.htcondor.plugins.module_utils._windows.ProcessTable
#AnsibleRequires -CSharpUtil ansible_collections.poolkeeper.htcondor.plugins.module_utils._windows.ProfileCleaner
#AnsibleRequires -CSharpUtil ansible_collections.poolkeeper.htcondor.plugins.module_utils._windows.ProfileJudge
#AnsibleRequires -CSharpUtil ansible_collections.poolkeeper.htcondor.plugins.module_utils._windows.ProfileRemoval
#AnsibleRequires -CSharpUtil ansible_collections.poolkeeper.htcondor.plugins.module_utils._windows.ProfileSnapshot
#AnsibleRequires -CSharpUtil ansible_collections.poolkeeper.htcondor.plugins.module_utils._windows.Results
#AnsibleRequires -CSharpUtil ansible_collections.poolkeeper.htcondor.plugins.module_utils._windows.SlotNames
#AnsibleRequires -CSharpUtil ansible_collections.poolkeeper.htcondor.plugins.module_utils._windows.Steps
#AnsibleRequires -CSharpUtil ansible_collections.poolkeeper.htcondor.plugins.module_utils._windows.Sweep
#AnsibleRequires -CSharpUtil ansible_collections.poolkeeper.htcondor.plugins.module_utils._windows.Text
#AnsibleRequires -CSharpUtil ansible_collections.poolkeeper.htcondor.plugins.module_utils._windows.Trees
#AnsibleRequires -CSharpUtil ansible_collections.poolkeeper.htcondor.plugins.module_utils._windows.Win32
#AnsibleRequires -CSharpUtil ansible_collections.poolkeeper.htcondor.plugins.module_utils._windows.Win32Files
#AnsibleRequires -CSharpUtil ansible_collections.poolkeeper.htcondor.plugins.module_utils._windows.Win32Machine
#AnsibleRequires -CSharpUtil ansible_collections.poolkeeper.htcondor.plugins.module_utils._windows.Win32Processes

Function Get-CondorInstallationOption {
    @{
        config_file = @{ type = 'path' }
        bin_dir = @{ type = 'path' }
        timeout = @{ type = 'str'; default = '60s' }
    }
}

Function Get-CondorSweepOption {
    # Ansible takes null for an option that was left out. A selection that got lost must count as an empty one.
    $given = $global:complex_args
    foreach ($name in 'only_owners', 'only_groups', 'only_jobs', 'only_slots') {
        if ($given -and $given.Keys -contains $name -and $null -eq $given[$name]) {
            $given[$name] = ''
        }
    }
    (Get-CondorInstallationOption) + @{
        confirm_delay = @{ type = 'str'; default = '30s' }
        deadline = @{ type = 'str'; default = '15m' }
        exclude = @{
            type = 'list'
            elements = 'dict'
            default = @()
            options = @{
                owner = @{ type = 'str' }
                slot = @{ type = 'str' }
                command = @{ type = 'str' }
                path = @{ type = 'str' }
                reason = @{ type = 'str' }
                until = @{ type = 'str' }
            }
        }
        only = @{ type = 'list'; elements = 'str' }
        only_owners = @{ type = 'list'; elements = 'str' }
        only_groups = @{ type = 'list'; elements = 'str' }
        only_jobs = @{ type = 'raw' }
        only_slots = @{ type = 'list'; elements = 'str' }
        run = @{
            type = 'dict'
            options = @{
                id = @{ type = 'str' }
                operator = @{ type = 'str' }
                awx_job = @{ type = 'str' }
                plan = @{ type = 'str' }
            }
        }
        ignore_budgets = @{ type = 'bool'; default = $false }
        max_findings = @{ type = 'int'; default = 200 }
    }
}

Function Invoke-CondorStep {
    <#
    .SYNOPSIS
    Runs one method of a class such as Poolkeeper.Steps, and ends the module with its result.
    #>
    param (
        [Parameter(Mandatory = $true)] [Ansible.Basic.AnsibleModule] $Module,
        [Parameter(Mandatory = $true)] [String] $Step,
        [Type] $Class = [Poolkeeper.Steps]
    )

    $machine = [Poolkeeper.Win32Machine]::new()
    try {
        $result = $Class::new($machine, $Module.Params, $Module.CheckMode).$Step()
    }
    catch {
        $cause = $_.Exception.GetBaseException()
        if (-not [Poolkeeper.Sweep]::IsTrouble($cause)) {
            throw
        }
        $result = @{ failed = $true; msg = [Poolkeeper.Text]::Printable($cause.Message) }
    }
    finally {
        $machine.Dispose()
    }

    foreach ($entry in $result.GetEnumerator()) {
        if ($entry.Key -eq 'warnings') {
            $entry.Value | ForEach-Object { $Module.Warn($_) }
        }
        elseif ($entry.Key -eq 'diff') {
            $Module.Diff = $entry.Value
        }
        else {
            $Module.Result[$entry.Key] = $entry.Value
        }
    }
    if ($Module.Result.Remove('failed')) {
        $Module.FailJson($Module.Result['msg'])
    }
    $Module.ExitJson()
}

Export-ModuleMember -Function Get-CondorInstallationOption, Get-CondorSweepOption, Invoke-CondorStep
