%<time> sshd[%u] at %p%<ws>took %<duration> %;
%(unordered)
right
left
%(end)
r %f-%u caf%<\xE9> 50%%
%+ i %u
end
%? late
