"""The words that the rules are made of: (token kind, value, spellings). The longest spelling wins."""

from typing import Any

from stsg.query import program as p
from stsg.query.grammar.vocabulary.absent import ABSENT
from stsg.query.grammar.vocabulary.nouns import CYCLIST, MOTORCYCLIST, MOVING, RIDDEN, UNRIDDEN, WALKING, Noun
from stsg.scene.taxonomy import VEHICLES

_EGO_NAMES = "{ego,ego vehicle,ego car,egovehicle,av,autonomous vehicle,autonomous car,self driving car,host vehicle,"
_EGO_NAMES += "self driving vehicle,own vehicle,own car,host car,"
_EGO_NAMES += "learner,pupil,student,student driver,test vehicle,vut,subject vehicle,robotaxi,sdc}"

WORDS: list[tuple[str, Any, str]] = [
    # Dropped: `lead` only at the start of a question, `pad` anywhere.
    ("lead", None,
     "{can,could,would,will} you {,please} {,tell,tell me,tell us,let me know,say,check,confirm,work out}, "
     "tell {me,us}, "
     "let me know, do you {,happen to} know, i {would like,want,need,would love} to know, i wonder, "
     "i {was,am} {,just} {wondering,curious}, {,just} {curious,wondering,checking}, out of {curiosity,interest}, "
     "any idea, am i {right,correct} {that,in thinking,in thinking that,in saying that}, is it {right,correct} that, "
     "do you mind telling me, {would you be,are you} able to {,tell me,say}, "
     "{,can you,could you} help me {,to,out,work out,figure out,with this}, "
     "i {can't,cannot} {tell,see} {,from here}, i am not sure, not sure, i have a question, "
     "i {would like,want,need} to {find out,check,ask}, is it possible to {know,tell}, do you think, can i ask, "
     "one more {,thing,question}, another question, by the way, btw, good {morning,afternoon}, pardon me, "
     "figure out, work out, assess, establish, check, confirm, verify, determine, find out, whether {,or not}, if, "
     "so, well, right so, question, q, is it {true,the case} {,both} that, would you mind telling me, "
     "may i {ask,know}, "
     "as things stand, alright, all right, oh, oh and, be honest, "
     "sorry if this is a {silly,stupid,dumb} question {,but}, "
     "{,could you,can you} inform {me,us}, i want know, "
     "i need to know for my report, honestly, what about, and what about, excuse me, sorry, i am new {here,to this}, "
     "looking, quick {question,one,q}"),
    ("pad", None, "please, pls, plz, kindly, thanks, thank you, thx, ty, cheers, hey {,there}, hi {,there}, "
     "hello {,there}, ok, okay, um, uh, hmm, yo, actually, by any chance, for me, here, at all, or not, or otherwise, "
     "onwards, onward, "
     "{other than,ignoring,not counting,apart from,besides,excluding} {mine,ours}, "
     "{ego,the ego,me,us,myself,ours,mine} {aside,excluded,excepted,not included,not counted}, "
     "leaving {the ego,me,us,myself} out {,of it}, {including,and including} now, inclusive, inclusively, "
     "of any {kind,type,sort,class}, "
     "counting each {,one,of them,car,object,pedestrian} {,only} once, "
     "instantaneous, magnitude, with {timestamps,times}, in {time,chronological} order, "
     "from {its,their} {,own,driver 's} {point of view,perspective}, themselves, at any distance, "
     "itself, as far as you can tell, really, also, finally, temporarily, kinda, "
     "bumper to bumper, edge to edge, "
     "unbroken, or both, {leaving,setting} {me,us} aside, simply, by far, even, in particular, specifically, "
     "from {my,our,the ego 's} view, in {one,a} sentence, "
     "in {a few,a couple of,two} {words,sentences}, briefly, halfway, "
     "{,as} seen from {here,where we are,where i am}, "
     "from {my,our,the ego 's} {point of view,perspective,viewpoint,position}, "
     "from where {we are,i am} {,sitting,standing,stopped}, from {my,the driver 's} seat, anywhere, "
     "somewhere, straight line, euclidean, ground plane, in the ground plane, "
     "planar, as the crow flies, for us, to be exact, right here, from here, located, "
     "positioned, situated, if you {can,do not mind}"),
    ("last_word", None, "give the distance, if there are any, of all, too, as well, or no, or what, or something, "
     "at the time, "
     "exactly then"),
    ("yes_or_no", None, "yes or no, true or false, y / n, yes / no, yn"),
    ("roughly", None, "roughly, approximately, approx, about"),
    ("exactly", None, "exactly, just, precisely"),
    # Function words
    ("be", None, "sit, sits, is, are, am, be, been, being, r"),
    ("be", "perfect", "{have,has,had} been"),
    ("be", "past", "was, were"),
    ("be", "stays", "stay, stays, stayed, staying, remain, remains, remained, keep, keeps, kept"),
    ("do", None, "do, does"),
    ("do", "past", "did"),
    ("do", "future", "will, would, {is,are,am} {going,likely} to"),
    ("be", "future", "going to, likely to"),
    ("have", None, "have, has, had, having, contain, contains, containing, include, includes, feature, features, "
     "{have,has} got"),
    ("that", None, "that, who"),
    ("tag", None, "{is,are,does,do} not {there,it,they}, {is,are} there not, correct"),
    ("that_are", None, "{that,which,who} are"),
    ("that_are", "past", "{that,which,who} were"),
    ("the", None, "the, this, these, those"),
    ("a", None, "a, an"),
    ("any", None, "any, any one, any single, some, a single, at least one of"),
    ("any_two", None, "any {two,2}"),
    ("all", None, "all, every, each"),
    ("no", None, "no, none, not {one,a single}"),
    ("other", None, "other, additional, non ego"),
    ("individual", None, "individual"),
    ("besides", None, "besides, other than, apart from, except {,for}, excluding, leaving out, ignoring, "
     "without counting, not including, minus, aside from, not counting, with the exception of, "
     "disregarding, if you do not count, ignore, if you ignore, leaving aside, barring, forget, disregard, exclude, "
     "leave out, "
     "{,but} skip"),
    ("left_out", None, "aside, excluded, excepted, not {included,counted}"),
    ("it", None, "it, he, she"),
    ("they", None, "they, them"),
    ("and", None, "and, &, plus, as well as, but, although, though, even though, whereas"),
    ("to", None, "to, -"),
    ("toward", None, "toward, towards"),
    ("relative", None, "{relative,in relation,with respect,compared,rel} to, compared with, wrt, vs, as seen from"),
    ("in", None, "in, inside"),
    ("during", None, "during, across, over the course of, in the course of"),
    ("around", None, "around, surrounding"),
    ("away", None, "away, off"),
    ("what", None, "what, wat, wut"),
    ("which", None, "which, which one, which ones"),
    ("where", None, "where, whereabouts"),
    ("list", None, "list, name, check for, i {need,want,would like}, identify, specify, indicate, obtain, retrieve, "
     "enumerate, point out, locate, get me, show, shows, showing, find, state {the,whether,if}, provide, return, "
     "output, estimate, measure, give, {show,give,find,get} me, compute, calculate, report, search for, look for"),
    ("same", None, "same, identical"),
    ("seeing", "present", "{can,could} {you,we,i,u} {see,spot,detect,make out,find}, {you,we,i} can see"),
    ("seeing", None, "{would,will} {you,we,i} find, do {you,we,i,u} {,happen to} {see,spot,detect,notice}, "
     "{you,we,i} see, {do,did} {we,i,you} have, {,does} the frame {contain,contains,have,has,include,show}, "
     "can be {seen,found,observed}, do you count, {have,has} {we,i} got"),
    ("see", None, "see, sees, saw, {come,came,run} across, observe, encounter, encounters, encountered, meet, spot, "
     "detect"),
    ("visible", None, "visible, present, in {view,sight}, in {my,our} {view,sight,surroundings}, "
     "in the {surroundings,area}, with {us,me}, observable, in it, in them, to be seen, "
     "in {the,this} {image,picture,view}, on screen, there in view"),
    ("appear", None, "seen, observed, detected, recorded, annotated, classified, marked, labelled, labeled, tracked, "
     "being {tracked,detected}, spotted, exist, exists, out there, filmed, captured, {take,takes,took,taking} place"),
    ("appear", "arrives", "appear, appears, appeared, {show,shows,showed} up, {turn,turns} up, "
     "{become,becomes,became} visible"),
    ("count", None, "count, counts, tally, headcount"),
    ("many", None, "how many, total of, headcount of, what number of, number of, "
     "{num,no,nr,amount,quantity,qty,sum,#} of, qty, {add,sum} up, num, #, count of, count up, count how many, "
     "numbers of, count the number of, how much"),
    ("as_many", None, "{,just,exactly} as many"),
    ("share", None, "what {percentage,percent,share,fraction,proportion} of, {percentage,percent} of"),
    ("ego", None, "me, us, i, we, myself, ourselves, you, u, {,the,my,our,your} " + _EGO_NAMES
     + ", {my,our,your} {car,vehicle}"),
    ("my", None, "my, our, your, my own, our own"),
    ("CLASS", Noun(()), "anything, something, one thing"),
    ("CLASS", Noun(("pedestrian",)), "anyone, anybody, someone, somebody"),
    ("CLASSES", Noun(("pedestrian",)), "people, peoples, ppl, folks, individuals"),
    ("CLASS", CYCLIST, "{anyone,anybody,someone,somebody,person} {on,riding} a {bike,bicycle}, "
     "{anyone,anybody,someone,somebody,person} cycling"),
    ("CLASSES", CYCLIST, "people {on,riding} {bikes,bicycles}, people cycling"),
    ("CLASS", MOTORCYCLIST, "{anyone,anybody,someone,somebody,person} {on,riding} a {motorbike,motorcycle}"),
    ("CLASSES", MOTORCYCLIST, "people {on,riding} {motorbikes,motorcycles}"),
    ("CLASSES", Noun(("bus",)), "buss, busses"),
    ("CLASSES", Noun(VEHICLES), "traffic, vehicle traffic"),
    ("CLASSES", Noun(VEHICLES, (p.Event("perpendicular"), p.Not(p.HasStatus("parked")))), "cross traffic"),
    ("QUANTIFIED", ("no", ()), "nothing"),
    ("QUANTIFIED", ("no", ("pedestrian",)), "nobody, no one"),
    ("QUANTIFIED", ("all", ()), "everything"),
    ("QUANTIFIED", ("all", ("pedestrian",)), "everyone, everybody"),
    ("same_as", None, "{share,shares,sharing,match,matches,matching}"),
    ("ones", None, "ones"),
    ("not", None, "non"),
    ("classify", None, "classify"),
    ("separate", None, "{separates,separating}"),
    ("belong", None, "belong to, belongs to"),
    ("riding", None, "riding, ride, rides"),
    ("clear", None, "clear, empty, free, open, unobstructed, unoccupied"),
    ("occupied", None, "occupied, blocked, obstructed, taken"),
    ("side", None, "side, sides, area, zone, region, space"),
    ("STATUS", p.IsClass(("pedestrian",)), "on foot"),
    ("STATUS", p.Not(p.OtherThan(p.Select(("wheelchair",)))), "using a wheelchair"),
    ("outnumber", None, "outnumber, outnumbers"),
    ("common", None, "common, numerous, frequent"),
    ("TREND", 1, "{get,gets,got,getting} {bigger,larger,wider}, widen, widens, grows, grew, increasing, increase, "
     "increases, increased, "
     "growing, grow, grown, rising, risen, widening, "
     "{going,gone} up"),
    ("TREND", -1, "shrinks, shrank, decreasing, decrease, decreases, decreased, shrinking, shrink, shrunk, falling, "
     "dropping, "
     "narrowing, {going,gone} down, {get,gets,got,getting} smaller"),
    ("CHANGE", None, "change, changes, changed, vary"),
    ("fall", None, "fall, falls, fell, fallen, drop, drops, dropped, dip, dips, dipped, lie, lies"),
    ("collide", None, "collide, collides, collided, colliding, crash, crashes, crashed, crashing, "
     "{crash,crashes,crashed,crashing,run,runs,ran,running,bump,bumps} into, {run,runs,ran} over, rear end"),
    ("hit", None, "hit, hits, hitting, strike, strikes, struck, clipped, touch, touches, touched, touching, "
     "overlap, overlaps, overlapping"),
    ("collision", None, "collision, collisions, impact, contact"),
    ("on_course", None, "on {,a} collision {course,path}, at risk of {colliding,a collision,collision,hitting}, "
     "in danger of {colliding,hitting,crashing into}"),
    ("unchanged", None, "if nothing {changed,changes}, "
     "if we {,both} {keep,kept,hold,maintain} {our,these} {,current} {velocities,speeds}, "
     "assuming constant {velocity,speed,velocities}, at {current,present,this,my current,our current} "
     "{speed,speeds,velocity,velocities}, if {i,we,everyone,everything,it} {kept,keep,keeps} going {,straight}, "
     "if {i,we,everyone,everything} {kept,keep,keeps,held,maintained} {my,our,its,their,the same,this} "
     "{,current} {speed,velocity,course} {,and heading,and direction}, at constant {speed,velocity}"),
    ("spend", None, "spend, spends, spent"),
    ("appearance", None, "appearance, sighting, observation"),
    ("path_length", None, "{path,trajectory} length {,of the ego trajectory}, length of the {path,trajectory}, "
     "mileage, odometry"),
    # Statuses
    ("MOVE", MOVING, "moving {,around,along}, dynamic, navigating, maneuvering, manoeuvring, proceeding, "
     "in motion, on the move, driving {,around,along}, move, moves, "
     "moved, "
     "roll, rolls, rolled, rolling, drift, drifts, drifted, drifting, "
     "drive, drives, drove, driven, travelling, traveling, travel, travels, travelled, traveled"),
    ("MOVE", WALKING, "walking {,around,about}, walk, walks, walked"),
    ("go", None, "going, go, goes, went, gone, heading, headed"),
    ("STATUS", p.Not(p.HasStatus("parked")), "active"),
    ("STATUS", p.HasStatus("parked"), "parked, parked up"),
    ("STATUS", p.HasStatus("stopped"), "stopped, halted, at a stop"),
    ("STATUS", p.HasStatus("standing"), "standing {,up,around}, stand, stands, stood"),
    ("STATUS", p.HasStatus("not standing"), "not standing, {sitting,seated} {,down} {,or lying,or lying down}, "
     "lying down"),
    ("RIDER", RIDDEN, "with {,a} rider {,on it}, with riders, "
     "with {someone,somebody,a person} {on it,on them,riding,riding it,riding them}"),
    ("RIDER", UNRIDDEN, "without {,a} rider, without riders, with no {rider,riders}, "
     "with {nobody,no one} {on,riding} {it,them}"),
    ("STATUS", RIDDEN, "ridden, {have,has} {a rider,riders} {,on it,on them}, "
     "{have,has} {someone,somebody,anyone,anybody,a person} {on,riding} {it,them}"),
    ("STATUS", UNRIDDEN, "riderless, unridden, {have,has} no {rider,riders}, "
     "{have,has} {nobody,no one} {on,riding} {it,them}"),
    ("with_or_without", None, "with or without {,a} rider"),
    ("STATUS", p.Not(MOVING), "stuck, stationary, static, motionless, immobile, at rest, at a standstill, non moving, "
     "nonmoving, {standing,stand,stands,stood,sitting,keeping} still, unmoving"),
    ("TRAIT", "status", "status, state, statuses, {motion,movement} {state,status}, attribute, activity"),
    ("TRAIT", "class", "class, type, kind, category, sort"),
    ("TRAIT", "direction", "{,relative} {direction,position,location}, dir, {,bearing} sector, sectors"),
    ("TRAIT", "name", "id, {track,object,instance} id, ids, label, identifier"),
    ("TRAIT", "facing", "facing direction"),
    ("TRAIT", "coordinates", "{,x y,xy} coordinates, {x y,xy} position, x and y {,position,coordinates}"),
    ("TRAIT", "ground", "surface"),
    ("TRAIT", "size", "size, dimensions"),
    ("how_big", None, "how {big,large}"),
    ("differ", None, "differ, differs"),
    ("numbered", None, "number"),
    ("room", None, "room"),
    ("moment", None, "moment, point, instant"),
    ("TRAIT", "heading", "direction of {travel,motion,movement}, {travel,driving,moving} direction"),
    ("kinds", None, "classes, types, kinds, categories, sorts"),
    ("doing", None, "doing"),
    ("up_to", None, "up to"),
    # Directions
    ("DIR", "front", "front, ahead, forward, frontal, up ahead, infront"),
    ("DIR", "back", "back, rear, rearward"),
    ("BEHIND", "back", "behind, in back of, behind of"),
    ("DIR", "left", "left, left hand"),
    ("DIR", "right", "right, right hand"),
    ("DIR", "front left", "front left, left front, ahead left, forward left"),
    ("DIR", "front right", "front right, right front, ahead right, forward right"),
    ("DIR", "back left", "{back,rear} left, left {rear,back}"),
    ("DIR", "back right", "{back,rear} right, right {rear,back}"),
    # Measures
    ("get", None, "get, gets, got, gotten, attain, attains, attained, achieve, achieves, achieved, come, comes, "
     "came, reach, reaches, reached, getting"),
    ("crossings", None, "crossings"),
    ("cover", None, "cover, covers, covered, covering"),
    ("closest_approach", None, "{closest,nearest} approach {,distance}, distance of closest approach"),
    ("how_far", None, "how far, how much ground"),
    ("how_long", None, "how long, how much time, how many {seconds,secs}, "
     "{for,over} how {long,many seconds}"),
    ("HOW", ("speed", "max"), "how quickly, at what speed"),
    ("HOW", ("speed", "min"), "how slowly"),
    ("COMPARATIVE", ("speed", "<"), "more slowly"),
    ("SUPERLATIVE", ("speed", "max"), "fastest moving"),
    # Of a person this is height, and of anything else length.
    ("COMPARATIVE", ("shortness", "<"), "shorter"),
    ("SUPERLATIVE", ("shortness", "min"), "shortest"),
    ("EXTREME", "max", "maximum, max, maximal, highest, highest peak, hardest, strongest, greatest, top, peak, peaks"),
    ("EXTREME", "min", "minimum, min, minimal, lowest"),
    ("EXTREME", "mean", "average, mean, avg"),
    ("MOST", "max", "most"),
    ("majority", None, "majority, more than half, over half"),
    ("MOST", "min", "fewest, least"),
    ("commonest", None, "{,do} {we,you,i} see {,the} most {,of,often}, "
     "most {common,frequent,numerous,often,frequently}, commonest, {highest,largest} {count,number of instances}, "
     "most {instances,members}"),
    ("MORE", ">", "more, more instances, greater"),
    ("MORE", "<", "less, fewer, lower"),
    ("BOUND", ">", "topped, above, beyond, exceeding, exceed, exceeds, exceeded, in excess of, outside {,of}, >"),
    ("BOUND", "<", "under, below, <"),
    ("BOUND", ">=", "at least, >=, ≥, a minimum of"),
    ("BOUND", "<=", "at most, <=, ≤, a maximum of"),
    ("no_longer", None, "no longer"),
    ("o_clock", None, "o'clock, oclock, o clock"),
    ("and_a_half", None, "and a half"),
    ("outnumbered", None, "outnumbered"),
    ("false_that", None, "is it {false,untrue,not true,not the case} that"),
    ("again", None, "again"),
    ("FRACTION", 1 / 3, "{a,one} third"),
    ("FRACTION", 2 / 3, "two thirds"),
    ("FRACTION", 0.25, "{a,one} quarter"),
    ("FRACTION", 0.75, "three quarters"),
    ("only", None, "only, sole, lone"),
    ("SEVERAL", "multiple", "multiple, a couple {,of}, a pair of"),
    ("SEVERAL", "several", "several, a few"),
    ("SEVERAL", "many", "many, a lot of, lots of, plenty of"),
    ("TIMES", 2.0, "twice, two times, double"),
    ("TIMES", 3.0, "three times"),
    ("TIMES", 0.5, "half"),
    ("SCALED", 2.0, "doubled"),
    ("SCALED", 0.5, "halved"),
    ("UNIT", "m/s²", "m / {s,sec} {2,^ 2,/ s,squared,per second}, mps 2, "
     "{m,meter,meters,metre,metres} {per,a} {second,sec} "
     "{squared,per second}, {meter,meters,metre,metres} per square second"),
    ("UNIT", "g", "g"),
    ("UNIT", "m/s³", "m / {s,sec} {3,^ 3,cubed}"),
    ("UNIT", "°/s", "{°,deg,degree,degrees} {/,per,a} {s,sec,second}"),
    ("UNIT", "%", "%, percent, per cent"),
    ("UNIT", "°", "°, deg, degree, degrees"),
    ("centres", None, "{,measured} {,from} {centre,center} to {centre,center}, between {,their} {centres,centers}"),
    ("UNIT", "m", "m, meter, meters, metre, metres, mtrs"),
    ("UNIT", "cm", "cm, centimeter, centimeters, centimetre, centimetres"),
    ("UNIT", "km", "km, kilometer, kilometers, kilometre, kilometres"),
    ("UNIT", "ft", "ft, foot, feet"),
    ("UNIT", "yd", "yd, yds, yard, yards"),
    ("UNIT", "mi", "mi, mile, miles"),
    ("UNIT", "m/s", "m / {s,sec}, mps, {m,meter,meters,metre,metres} {per,a} {second,sec}, "
     "{meters,metres} / {second,s}"),
    ("UNIT", "km/h", "km / {h,hr,hour}, kph, kmh, kmph, {km,kilometer,kilometers,kilometre,kilometres} {per,an} hour"),
    ("UNIT", "mph", "mph, {mile,miles} {per,an} hour, mi / h"),
    ("UNIT", "ft/s", "ft / s, {foot,feet} per second"),
    ("UNIT", "s", "s, sec, secs, second, seconds"),
    ("UNIT", "min", "minute, minutes"),
    # Time
    ("now", None, "now, right now, rn, atm, currently, current, presently, at present, "
     "{at,in} {the,this} {,very} {moment,instant}, at this {point,time} {,in time}, "
     "{,in,at,on,for} {this,the current,current,the present} {frame,keyframe,key frame,sample,snapshot,timestamp,"
     "timestep,time step,instant,moment}, at the {current,present} time, as of now"),
    ("frame", None, "{frame,keyframe,key frame,timestep,time step,sample} {,number,index,idx}, frames, samples, "
     "timesteps, keyframes, key frames"),
    ("scene", None, "scene, scenario"),
    ("clip", None, "{across,over,during,} all {,of} {,the} {frames,keyframes}, "
     "{the,this,our,my} {,whole,entire,full} {drive,route,ride,trip,journey}, clip, video, run, recording, log, "
     "sequence, episode, trip, journey, footage, segment"),
    ("whole", None, "whole, entire, full, complete"),
    ("HOW_OFTEN", "ever", "ever, at any {point,time,moment,stage} {,in time}, anytime, any time, at least once"),
    ("HOW_OFTEN", "sometime", "at {some,one} {point,time,moment,stage} {,in time}, sometimes, sometime, "
     "at one time or another"),
    ("HOW_OFTEN", "never", "never, not ever, at no {point,time}"),
    ("HOW_OFTEN", "always", "always, all the way, {,for} the {whole,entire} {time,way,duration}, "
     "the {whole,entire} time {,that} it is {visible,in view}, all the time, at all times, nonstop, constantly, "
     "continuously, "
     "{,in,for} {every,each} {,single} {frame,keyframe}"),
    ("HOW_OFTEN", "not always", "not always"),
    ("throughout", None, "throughout, all the way through, the whole way through, all along, "
     "{in,for} all {,of} {,the} {frames,keyframes}, from {start,beginning} to {finish,end}"),
    ("distinct", None, "distinct, different, unique, separate"),
    ("total", None, "total, in total, altogether, overall, in all, combined, together, all together, all told, "
     "put together"),
    ("at_once", None, "at once, at the same time, simultaneously, at any one time, at a time, "
     "at any given {time,moment}, "
     "{in,at} {a single,any single,any one,one,the same,any given,a} {frame,keyframe}, "
     "per frame"),
    ("so_far", None, "so far, since {the clip,the scene,the recording,the video,it,we} {began,started}, to date, "
     "{up to,until,up until,till,by} {now,this point,this frame}, yet, already"),
    ("ago", None, "ago"),
    ("earlier", None, "earlier {,on}, previously"),
    ("later", None, "later {,on}, afterwards, in the future, eventually, at {some,a,any} later {point,time,moment}"),
    ("previous", None, "previous, prior, prev"),
    ("next", None, "next, upcoming, coming up"),
    ("start", None, "start, beginning, very {start,beginning}"),
    ("begin", None, "begin, begins, began, begun, starts, started, starting"),
    ("end", None, "end, very end, ends"),
    ("initially", None, "initially, at first, to begin with"),
    ("first", None, "first, 1 st, initial, very first, earliest, for the {,very} first time"),
    ("last", None, "last, very last, latest, for the {,very} last time"),
    ("final", None, "final"),
    ("rest", None, "rest, remainder"),
    ("before", None, "before, prior to, earlier than"),
    ("after", None, "later than"),
    ("within", None, "within, out to"),
    ("until", None, "until, til, till, up until, up to and including"),
    ("when", None, "when, at the {moment,point,instant,time} {when,that}, as soon as, once"),
    ("whenever", None, "whenever, every time {,that}"),
    ("while", None, "while, whilst, as long as"),
    ("what_time", None, "{,at} what time, at what timestamp, after how {many seconds,long}"),
    ("how_often", None, "how many times, how often"),
    ("moments", None, "moments, times, cases, situations, scenes, clips, scenarios, examples"),
    ("duration", None, "duration"),
    ("NUM", 100, "{,a,one} hundred"),
    ("NUM", 12, "a dozen"),
    ("NUM", 6, "half a dozen"),
    ("NUM", 0.5, "half a"),
    *[(word, None, word) for word in (
        "there", "of", "on", "at", "by", "for", "from", "with", "between", "as", "than", "or", "not",
        "both", "either", "neither", "nor", "another", "its", "their", "'s", "+", "way", "whose", "over",
        "without", "then", "along", "out", "like", "how", "stretch", "difference", "[", "]",
        "apart", "radius", "still", "can", "after", "since", "past", "into", "time", "t", "=", "path", "equal",
        "among", "hard", "newly", ",",
    )],
    # Readings
    ("which_is_true", None, "which is true, which are true"),
    ("all_through", None, "all through the frames"),
    ("ego_too", None, "{the ego,me,us} included, including {the ego,me,us}"),
    ("or_else", None, "or else"),
    ("own", None, "own"),
    ("OPERATION", "percent of", "as a percentage of"),
    ("TRAIT", "kind", "exact kind"),
    # Driving
    ("LEAD", "front", "lead, leader, preceding"),
    ("LEAD", "back", "trailing, trail, follower"),
    ("PASSAGE", ("entering",), "enter, enters, entered, entering, {step,steps,stepped,stepping} {onto,into,on to}, "
     "{set,sets} foot on"),
    ("PASSAGE", ("leaving",), "leave, leaves, leaving, exit, exits, exited, exiting, clears, cleared, clearing, "
     "{step,steps,stepped,stepping} off"),
    ("consider", None, "consider, pick, look at, take a look at, think about, focus on, regarding, as for"),
    ("safe_to", None, "{,is it,would it be} {safe,possible,ok,okay,clear} {,for me,for us} to, "
     "{can,could,may} {i,we} {,to,safely}, "
     "is there {,enough} {room,space} {,for me,for us} to, is there a gap {,for me,for us} to, "
     "do {i,we} have {,enough} {room,space} to"),
    ("MAKE", None, "make, makes, made, making, take, takes, took, taking, perform, performs, performed, performing, "
     "execute, executes, executed, executing"),
    ("using", None, "using, use, uses, used"),
    ("through", None, "through"),
    ("out_of", None, "out of"),
    ("in_traffic", None, "in traffic"),
    ("stranded", None, "in the {middle,center,centre} of {the,a,my,its} lane, {,merge,merging} in turn"),
    ("kerb", None, "kerb, curb, kerbside, curbside"),
    ("path", None, "paths"),
    ("camera", None, "camera, cameras, cam"),
    ("closely", None, "{,very,too} closely"),
    ("surrounded", None, "surrounded by"),
    ("each_other", None, "each other, one another"),
    ("group", None, "group, crowd, cluster, bunch"),
    ("groups", None, "groups, crowds, clusters"),
    ("happen", None, "happen, happens, happened, happening, occur, occurs, occurred"),
    ("in_a_row", None, "without {a pause,stopping,interruption}, in a row, consecutive, straight, at a stretch, "
     "on end, without a break"),
    ("LANES", "lanes own way", "{in,on} {my,our} {direction,direction of travel,side,side of the road}, "
     "{go,going,run,running} {my,our} way, {run,running} in {my,our} direction, available to {me,us}"),
    ("LANES", "lanes oncoming", "for oncoming traffic"),
    ("TOPIC", "weather", "weather {,condition,conditions}"),
    ("TOPIC", "time of day", "time of {,the} day, lighting {,condition,conditions}"),
    ("TOPIC", "city", "city, town"),
    ("TOPIC", "description", "{,scene} description, caption"),
    ("TELL", "city", "where {was,is} {this,it} {recorded,filmed,captured}"),
    ("become", None, "become, becomes, became"),
    ("block", None, "block"),
    ("reaching_into", None, "reaching into, {sticking,jutting,poking} {,out} {into,onto,over}, "
     "{partly,partially} {in,on}"),
    ("first_in_line", None, "first in {,the} {line,queue}, at the {front,head} of the {queue,line}"),
    ("lane_centre", None, "{the,my,its} lane {centre,center}"),
    ("ARMS", 4.0, "{four,4} way {,junction,intersection}"),
    ("ARMS", 3.0, "t {junction,intersection}, {three,3} way {,junction,intersection}"),
    ("arms", None, "arms, legs"),
    ("WAYS", "one way road", "one way"),
    ("WAYS", "has oncoming lane", "two way"),
    ("both_ways", None, "{,in,from} both directions, both ways"),
    ("TOPIC", "frame rate", "{frame,sample,sampling} rate, fps, {time step,time,interval} between frames"),
    ("sort", None, "rank, order, sorted, ranked, ordered"),
    ("compare", None, "compare"),
    ("break_down", None, "break down, breakdown"),
    ("turns_most", None, "{changes,changed} {,its} {heading,direction} {,the} most, {turns,turned} {,the} most"),
    ("how_soon", None, "how soon"),
    # Accounts
    ("describe", None, "describe, summarise, summarize, narrate, recap, "
     "{,give me,give,write} a {,short,brief,quick} {summary,recap,rundown,overview} {,of}, "
     "summary {,of}, {walk,talk} me through, tell me about"),
    ("situation", None, "{,traffic,driving} situation"),
    ("surroundings", None, "surroundings"),
    ("just_happened", None, "what {,has} just happened, what happened just {now,before this}"),
    ("timeline", None, "timeline, {,main,key,notable} events, {sequence,order} of events"),
    ("hazards", None, "{,main,biggest,potential} {hazards,dangers,risks,threats}, "
     "{main,biggest} {hazard,danger,risk,threat}"),
    ("watch_out", None, "{what,who,which road user,which object} {should,must} {i,we,the ego,the driver} "
     "{watch out for,look out for,be watching out for,be looking out for,"
     "watch,be watching,watch for,keep an eye on,pay attention to,be paying attention to,"
     "be careful of,be aware of,worry about,be worried about} {,most,the most,closely,most closely}, "
     "what do {i,we} {need,have} to {watch out for,look out for,watch,pay attention to}, "
     "{,is there} anything {i,we} should {watch out for,look out for,worry about}, "
     "what is there to {watch,look} out for"),
    # Vague words; `defaults` has their numbers.
    ("NEAR", "near", "near {,to,by}, nearby, close {,to,by}, in the vicinity {,of}, at close range {,of,to}, "
     "in {,close} proximity {,to,of}"),
    ("NEAR", "very near", "{very,too,really,dangerously,extremely} {near,close} {,to}, right {next to,beside}"),
    ("NEAR", "far", "far {,away,off} {,from}, distant, in the distance"),
    ("PACE", "fast", "{,very} fast, quickly, at {,a} high speed, high speed"),
    ("PACE", "running", "running, jogging, sprinting, darting"),
    ("PACE", "slow", "{,very} {slow,slowly}, at {,a} {low,slow} speed, low speed"),
    ("PACE", "medium", "{,at,at a} {medium,moderate} speed"),
    ("PACE", "crawling", "crawling, creeping, at {,a} {crawl,crawling speed,walking pace,walking speed}"),
    ("PACE", "big", "big, large, huge"),
    ("PACE", "small", "small"),
    ("DENSITY", "vehicles", "heavy, dense, busy, congested, traffic density, congestion"),
    ("DENSITY", "not vehicles", "quiet, sparse"),
    ("DENSITY", "pedestrians", "crowded"),
    *[("ABSENT", what, f"{always}, {sometimes}") for what, always, sometimes in ABSENT],
]  # fmt: skip
