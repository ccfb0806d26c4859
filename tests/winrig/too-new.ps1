# Prints each thing in the given scripts that is not known to be in Windows PowerShell 5.1.
using namespace System.Management.Automation.Language

$commands = '^(ForEach-Object|Export-ModuleMember|(Get|Invoke)-Condor\w+)$'
$parameters = '^(Function|Module|Step|Class)$'
$types = '^(String|Type|Ansible\.Basic\.AnsibleModule|Poolkeeper\.\w+)$'
$methods = '^(new|Create|Dispose|ExitJson|FailJson|Warn|GetBaseException|GetEnumerator|Remove|ToString|IsTrouble|Printable|\$Step)$'
$isTooNew = {
    param ($node)
    $node -is [TernaryExpressionAst] -or $node -is [PipelineChainAst] -or $node.NullConditional -or
    "$($node.Operator)" -like 'QuestionQuestion*' -or
    ($node -is [CommandAst] -and $node.GetCommandName() -notmatch $commands) -or
    ($node -is [CommandParameterAst] -and $node.ParameterName -notmatch $parameters) -or
    (($node -is [TypeExpressionAst] -or $node -is [TypeConstraintAst]) -and $node.TypeName.FullName -notmatch $types) -or
    ($node -is [InvokeMemberExpressionAst] -and $node.Member.Extent.Text -notmatch $methods) -or
    ($node -is [VariableExpressionAst] -and $node.VariablePath.UserPath -match '^(Is(Windows|Linux|MacOS|CoreCLR)|PSStyle)$') -or
    ($node -is [StringConstantExpressionAst] -and $node.Extent.Text -match '`[eu]')
}
foreach ($path in $args) {
    $errors = $null
    $tree = [Parser]::ParseFile($path, [ref]$null, [ref]$errors)
    foreach ($found in @($errors) + @($tree.FindAll($isTooNew, $true))) {
        "$path`t$($found.Extent.Text -replace '\s+', ' ')"
    }
}
