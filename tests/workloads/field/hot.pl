# Strings, a regular expression, a hash and a sort.
my %values;
for my $i (1 .. 40000) {
	my $line = "key=$i val=" . $i * 7;
	$values{$1} = $2 if $line =~ /key=(\d+) val=(\d+)/;
}
my @keys = sort { $values{$a} <=> $values{$b} } keys %values;
print scalar(@keys), "\n";
