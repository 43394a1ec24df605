//! only native
// Written by scripts/special_coefficients.py. Edit that script, not this file.

// 1 / erfcx(x) = 1 + x P((x - 3) / (x + 3)), with P fitted on [-1.0, 1.0].
fn erfcx_poly_f64(x: F64) -> F64 {
    var sum = lit_f64(-2.2230801444143667e-09);
    sum = fma_loose_f64(sum, x, lit_f64(-4.5225149186208615e-09));
    sum = fma_loose_f64(sum, x, lit_f64(2.7371678825157297e-08));
    sum = fma_loose_f64(sum, x, lit_f64(3.505373835217192e-08));
    sum = fma_loose_f64(sum, x, lit_f64(-1.773967301404766e-07));
    sum = fma_loose_f64(sum, x, lit_f64(-8.939554386828442e-08));
    sum = fma_loose_f64(sum, x, lit_f64(8.046688996992642e-07));
    sum = fma_loose_f64(sum, x, lit_f64(-2.1803976086520846e-07));
    sum = fma_loose_f64(sum, x, lit_f64(-2.7862441065769406e-06));
    sum = fma_loose_f64(sum, x, lit_f64(3.11516449883727e-06));
    sum = fma_loose_f64(sum, x, lit_f64(7.190379386743947e-06));
    sum = fma_loose_f64(sum, x, lit_f64(-1.7115424023166257e-05));
    sum = fma_loose_f64(sum, x, lit_f64(-1.0151205365789481e-05));
    sum = fma_loose_f64(sum, x, lit_f64(6.674098999014143e-05));
    sum = fma_loose_f64(sum, x, lit_f64(-2.319638003675518e-05));
    sum = fma_loose_f64(sum, x, lit_f64(-0.00019866711976691037));
    sum = fma_loose_f64(sum, x, lit_f64(0.00025081117509629194));
    sum = fma_loose_f64(sum, x, lit_f64(0.00040478621330044325));
    sum = fma_loose_f64(sum, x, lit_f64(-0.0011810474111715763));
    sum = fma_loose_f64(sum, x, lit_f64(-9.603936991667801e-05));
    sum = fma_loose_f64(sum, x, lit_f64(0.003862571055860988));
    sum = fma_loose_f64(sum, x, lit_f64(-0.004104917442364913));
    sum = fma_loose_f64(sum, x, lit_f64(-0.007796684708526861));
    sum = fma_loose_f64(sum, x, lit_f64(0.02520652137408792));
    sum = fma_loose_f64(sum, x, lit_f64(-0.009239989996896977));
    sum = fma_loose_f64(sum, x, lit_f64(-0.09969972202014933));
    sum = fma_loose_f64(sum, x, lit_f64(0.336169972819994));
    sum = fma_loose_f64(sum, x, lit_f64(1.5288520835389392));
    return sum;
}

// erfinv(x) = x P(-log(1 - x^2) - 3), with P fitted on [-3.0, 3.25].
fn erfinv_centre_poly_f64(x: F64) -> F64 {
    var sum = lit_f64(3.431822216538736e-21);
    sum = fma_loose_f64(sum, x, lit_f64(-1.0895436252522966e-20));
    sum = fma_loose_f64(sum, x, lit_f64(-3.4431380021273713e-19));
    sum = fma_loose_f64(sum, x, lit_f64(2.0767577911490446e-18));
    sum = fma_loose_f64(sum, x, lit_f64(1.1800471052602526e-17));
    sum = fma_loose_f64(sum, x, lit_f64(-1.6334498661301983e-16));
    sum = fma_loose_f64(sum, x, lit_f64(2.8793510097203687e-16));
    sum = fma_loose_f64(sum, x, lit_f64(6.349085902457241e-15));
    sum = fma_loose_f64(sum, x, lit_f64(-5.3042052157537224e-14));
    sum = fma_loose_f64(sum, x, lit_f64(6.111722598115751e-15));
    sum = fma_loose_f64(sum, x, lit_f64(2.6995565203257585e-12));
    sum = fma_loose_f64(sum, x, lit_f64(-1.7328141166915984e-11));
    sum = fma_loose_f64(sum, x, lit_f64(-3.1427584344811094e-11));
    sum = fma_loose_f64(sum, x, lit_f64(1.1107961418650542e-09));
    sum = fma_loose_f64(sum, x, lit_f64(-5.4671745148397604e-09));
    sum = fma_loose_f64(sum, x, lit_f64(-2.368872369698275e-08));
    sum = fma_loose_f64(sum, x, lit_f64(4.499854194884269e-07));
    sum = fma_loose_f64(sum, x, lit_f64(-1.7480020996956933e-06));
    sum = fma_loose_f64(sum, x, lit_f64(-1.2716422634324019e-05));
    sum = fma_loose_f64(sum, x, lit_f64(0.0001950613244155095));
    sum = fma_loose_f64(sum, x, lit_f64(-0.0008361817769107974));
    sum = fma_loose_f64(sum, x, lit_f64(-0.005738135221006379));
    sum = fma_loose_f64(sum, x, lit_f64(0.24163040416615844));
    sum = fma_loose_f64(sum, x, lit_f64(1.62354200646483));
    return sum;
}

// erfcinv(exp(-x^2)) = x P(1 / sqrt(x) - 3/8), with P fitted on [-0.184, 0.242].
fn erfinv_tail_poly_f64(x: F64) -> F64 {
    var sum = lit_f64(-18.19924843529062);
    sum = fma_loose_f64(sum, x, lit_f64(24.286552982264094));
    sum = fma_loose_f64(sum, x, lit_f64(-10.997530649411056));
    sum = fma_loose_f64(sum, x, lit_f64(0.6882758933594053));
    sum = fma_loose_f64(sum, x, lit_f64(-0.03147393638823571));
    sum = fma_loose_f64(sum, x, lit_f64(1.7584493863693629));
    sum = fma_loose_f64(sum, x, lit_f64(-1.5169985096413265));
    sum = fma_loose_f64(sum, x, lit_f64(-0.11146615271580249));
    sum = fma_loose_f64(sum, x, lit_f64(0.3580408937416557));
    sum = fma_loose_f64(sum, x, lit_f64(0.7512145501807058));
    sum = fma_loose_f64(sum, x, lit_f64(-0.4895596257577244));
    sum = fma_loose_f64(sum, x, lit_f64(-0.25163203564806114));
    sum = fma_loose_f64(sum, x, lit_f64(-0.41384308208115667));
    sum = fma_loose_f64(sum, x, lit_f64(0.4191130820614993));
    sum = fma_loose_f64(sum, x, lit_f64(0.702344802604448));
    sum = fma_loose_f64(sum, x, lit_f64(-0.3388050715594186));
    sum = fma_loose_f64(sum, x, lit_f64(-0.5952798713867157));
    sum = fma_loose_f64(sum, x, lit_f64(-0.21726601543313945));
    sum = fma_loose_f64(sum, x, lit_f64(0.9747785253250614));
    return sum;
}

// gamma(2 + x) = 1 + x P(x), with P fitted on [-0.5, 0.5].
fn gamma_poly_f64(x: F64) -> F64 {
    var sum = lit_f64(-1.3134610895538534e-06);
    sum = fma_loose_f64(sum, x, lit_f64(2.5848837379733287e-06));
    sum = fma_loose_f64(sum, x, lit_f64(-3.6090367407846803e-06));
    sum = fma_loose_f64(sum, x, lit_f64(7.262581247901443e-06));
    sum = fma_loose_f64(sum, x, lit_f64(-1.5296469494640414e-05));
    sum = fma_loose_f64(sum, x, lit_f64(3.0554620970427496e-05));
    sum = fma_loose_f64(sum, x, lit_f64(-6.0781756710543353e-05));
    sum = fma_loose_f64(sum, x, lit_f64(0.00012165709875157782));
    sum = fma_loose_f64(sum, x, lit_f64(-0.0002409426754354869));
    sum = fma_loose_f64(sum, x, lit_f64(0.0004903901107755847));
    sum = fma_loose_f64(sum, x, lit_f64(-0.0009195737550975213));
    sum = fma_loose_f64(sum, x, lit_f64(0.0021039332441362434));
    sum = fma_loose_f64(sum, x, lit_f64(-0.0028526458243966373));
    sum = fma_loose_f64(sum, x, lit_f64(0.011154045721167358));
    sum = fma_loose_f64(sum, x, lit_f64(-0.00026698206868138667));
    sum = fma_loose_f64(sum, x, lit_f64(0.07424901075347055));
    sum = fma_loose_f64(sum, x, lit_f64(0.08157691924708578));
    sum = fma_loose_f64(sum, x, lit_f64(0.41184033042643986));
    sum = fma_loose_f64(sum, x, lit_f64(0.42278433509846713));
    return sum;
}

// digamma(3/2 + x) = (x + 1/2 - root) P(x), with P fitted on [-0.5, 0.5].
fn digamma_poly_f64(x: F64) -> F64 {
    var sum = lit_f64(-0.00017136569586432938);
    sum = fma_loose_f64(sum, x, lit_f64(0.00025955267170200584));
    sum = fma_loose_f64(sum, x, lit_f64(-0.00015378389146321241));
    sum = fma_loose_f64(sum, x, lit_f64(0.0002273979166718253));
    sum = fma_loose_f64(sum, x, lit_f64(-0.00048091135300706286));
    sum = fma_loose_f64(sum, x, lit_f64(0.0007232393621304359));
    sum = fma_loose_f64(sum, x, lit_f64(-0.0010380410684524238));
    sum = fma_loose_f64(sum, x, lit_f64(0.001556657328941998));
    sum = fma_loose_f64(sum, x, lit_f64(-0.002345190093614966));
    sum = fma_loose_f64(sum, x, lit_f64(0.0035190018717982732));
    sum = fma_loose_f64(sum, x, lit_f64(-0.005279974272120003));
    sum = fma_loose_f64(sum, x, lit_f64(0.007926945142547413));
    sum = fma_loose_f64(sum, x, lit_f64(-0.011908217288035022));
    sum = fma_loose_f64(sum, x, lit_f64(0.017907252406390132));
    sum = fma_loose_f64(sum, x, lit_f64(-0.02697579678866966));
    sum = fma_loose_f64(sum, x, lit_f64(0.040760833813685074));
    sum = fma_loose_f64(sum, x, lit_f64(-0.06192213327225021));
    sum = fma_loose_f64(sum, x, lit_f64(0.09498872445491668));
    sum = fma_loose_f64(sum, x, lit_f64(-0.1484049230539182));
    sum = fma_loose_f64(sum, x, lit_f64(0.2405424842407744));
    sum = fma_loose_f64(sum, x, lit_f64(-0.42362742128146047));
    sum = fma_loose_f64(sum, x, lit_f64(0.951055876031833));
    return sum;
}

// digamma(x) = log(x) + (P(1/x^2) / x - 1/2) / x, with P fitted on [0.0, 0.01562].
fn digamma_far_poly_f64(x: F64) -> F64 {
    var sum = lit_f64(0.01726059660411869);
    sum = fma_loose_f64(sum, x, lit_f64(-0.007499050615638835));
    sum = fma_loose_f64(sum, x, lit_f64(0.004165889324696343));
    sum = fma_loose_f64(sum, x, lit_f64(-0.003968249935383325));
    sum = fma_loose_f64(sum, x, lit_f64(0.008333333323636312));
    sum = fma_loose_f64(sum, x, lit_f64(-0.0833333333333255));
    return sum;
}

// Y0(x) = 2/pi log(x) J0(x) + P(x^2), with P fitted on [0.0, 4.0].
fn y0_near_poly_f64(x: F64) -> F64 {
    var sum = lit_f64(5.1570802731499796e-17);
    sum = fma_loose_f64(sum, x, lit_f64(-1.69096178375433e-14));
    sum = fma_loose_f64(sum, x, lit_f64(4.143457490422328e-12));
    sum = fma_loose_f64(sum, x, lit_f64(-7.693076830262604e-10));
    sum = fma_loose_f64(sum, x, lit_f64(1.0358475979673893e-07));
    sum = fma_loose_f64(sum, x, lit_f64(-9.495005204644146e-06));
    sum = fma_loose_f64(sum, x, lit_f64(0.0005386026668612999));
    sum = fma_loose_f64(sum, x, lit_f64(-0.016073968025938315));
    sum = fma_loose_f64(sum, x, lit_f64(0.17760601686906713));
    sum = fma_loose_f64(sum, x, lit_f64(-0.07380429510868723));
    return sum;
}

// Y0(4 + x) = P(x), with P fitted on [-2.0, 2.0].
fn y0_middle_poly_f64(x: F64) -> F64 {
    var sum = lit_f64(8.431518747916284e-18);
    sum = fma_loose_f64(sum, x, lit_f64(-3.265205316120737e-17));
    sum = fma_loose_f64(sum, x, lit_f64(-1.0102722189413457e-16));
    sum = fma_loose_f64(sum, x, lit_f64(3.571798944062327e-16));
    sum = fma_loose_f64(sum, x, lit_f64(1.479194933418899e-15));
    sum = fma_loose_f64(sum, x, lit_f64(-5.414669372461765e-15));
    sum = fma_loose_f64(sum, x, lit_f64(7.258179584632876e-16));
    sum = fma_loose_f64(sum, x, lit_f64(-8.40565009445227e-15));
    sum = fma_loose_f64(sum, x, lit_f64(1.4123807742084119e-13));
    sum = fma_loose_f64(sum, x, lit_f64(-5.699444910038693e-13));
    sum = fma_loose_f64(sum, x, lit_f64(2.0531849543095233e-12));
    sum = fma_loose_f64(sum, x, lit_f64(-8.773407918638052e-12));
    sum = fma_loose_f64(sum, x, lit_f64(3.814678867775644e-11));
    sum = fma_loose_f64(sum, x, lit_f64(-1.6022965791789968e-10));
    sum = fma_loose_f64(sum, x, lit_f64(6.644908116677481e-10));
    sum = fma_loose_f64(sum, x, lit_f64(-3.2632922241540747e-09));
    sum = fma_loose_f64(sum, x, lit_f64(1.717331248904411e-08));
    sum = fma_loose_f64(sum, x, lit_f64(-1.345817176754723e-08));
    sum = fma_loose_f64(sum, x, lit_f64(-3.0093156756893964e-07));
    sum = fma_loose_f64(sum, x, lit_f64(-5.006687459430727e-06));
    sum = fma_loose_f64(sum, x, lit_f64(4.924704953120617e-05));
    sum = fma_loose_f64(sum, x, lit_f64(0.00021010807892045305));
    sum = fma_loose_f64(sum, x, lit_f64(-0.002132039720955562));
    sum = fma_loose_f64(sum, x, lit_f64(-0.007309236275636837));
    sum = fma_loose_f64(sum, x, lit_f64(0.05732496865103324));
    sum = fma_loose_f64(sum, x, lit_f64(0.0582110834821696));
    sum = fma_loose_f64(sum, x, lit_f64(-0.3979257105571));
    sum = fma_loose_f64(sum, x, lit_f64(-0.01694073932506499));
    return sum;
}

// I0(x) = 1 + x^2 P(x^2), with P fitted on [0.0, 64.0].
fn i0_near_poly_f64(x: F64) -> F64 {
    var sum = lit_f64(8.558777047078831e-34);
    sum = fma_loose_f64(sum, x, lit_f64(4.202874199091506e-31));
    sum = fma_loose_f64(sum, x, lit_f64(3.93281828404628e-28));
    sum = fma_loose_f64(sum, x, lit_f64(2.5902594750762223e-25));
    sum = fma_loose_f64(sum, x, lit_f64(1.4967721209136453e-22));
    sum = fma_loose_f64(sum, x, lit_f64(7.242077631530298e-20));
    sum = fma_loose_f64(sum, x, lit_f64(2.89690877449647e-17));
    sum = fma_loose_f64(sum, x, lit_f64(9.385965837155067e-15));
    sum = fma_loose_f64(sum, x, lit_f64(2.402807567105744e-12));
    sum = fma_loose_f64(sum, x, lit_f64(4.709502795204136e-10));
    sum = fma_loose_f64(sum, x, lit_f64(6.781684027910066e-08));
    sum = fma_loose_f64(sum, x, lit_f64(6.781684027771851e-06));
    sum = fma_loose_f64(sum, x, lit_f64(0.00043402777777779304));
    sum = fma_loose_f64(sum, x, lit_f64(0.015624999999999981));
    sum = fma_loose_f64(sum, x, lit_f64(0.25));
    return sum;
}

// I0(x) = exp(x) P(16/x - 1) / sqrt(x), with P fitted on [-1.0, 1.0].
fn i0_far_poly_f64(x: F64) -> F64 {
    var sum = lit_f64(9.373749998390955e-11);
    sum = fma_loose_f64(sum, x, lit_f64(3.6294555964317637e-11));
    sum = fma_loose_f64(sum, x, lit_f64(-6.638051602567774e-10));
    sum = fma_loose_f64(sum, x, lit_f64(-2.803434682482085e-10));
    sum = fma_loose_f64(sum, x, lit_f64(2.19802364707122e-09));
    sum = fma_loose_f64(sum, x, lit_f64(1.1050677314973502e-09));
    sum = fma_loose_f64(sum, x, lit_f64(-4.577071943761076e-09));
    sum = fma_loose_f64(sum, x, lit_f64(-3.13464256495403e-09));
    sum = fma_loose_f64(sum, x, lit_f64(6.561404100320608e-09));
    sum = fma_loose_f64(sum, x, lit_f64(7.335980229091688e-09));
    sum = fma_loose_f64(sum, x, lit_f64(-5.038783776444292e-09));
    sum = fma_loose_f64(sum, x, lit_f64(-1.3326100019597835e-08));
    sum = fma_loose_f64(sum, x, lit_f64(-6.849105388907503e-09));
    sum = fma_loose_f64(sum, x, lit_f64(7.534357558678354e-09));
    sum = fma_loose_f64(sum, x, lit_f64(2.1566201572060963e-08));
    sum = fma_loose_f64(sum, x, lit_f64(3.9328893436266956e-08));
    sum = fma_loose_f64(sum, x, lit_f64(8.872035006761847e-08));
    sum = fma_loose_f64(sum, x, lit_f64(2.973596046880504e-07));
    sum = fma_loose_f64(sum, x, lit_f64(1.4838476647254293e-06));
    sum = fma_loose_f64(sum, x, lit_f64(1.1143033800707508e-05));
    sum = fma_loose_f64(sum, x, lit_f64(0.00013621607438985735));
    sum = fma_loose_f64(sum, x, lit_f64(0.0033605519836677504));
    sum = fma_loose_f64(sum, x, lit_f64(0.4021765094450081));
    return sum;
}

// K0(x) = -log(x) I0(x) + P(x^2), with P fitted on [0.0, 1.0].
fn k0_near_poly_f64(x: F64) -> F64 {
    var sum = lit_f64(6.615908952913051e-12);
    sum = fma_loose_f64(sum, x, lit_f64(1.2082515018588557e-09));
    sum = fma_loose_f64(sum, x, lit_f64(1.6271070902863364e-07));
    sum = fma_loose_f64(sum, x, lit_f64(1.4914719229841492e-05));
    sum = fma_loose_f64(sum, x, lit_f64(0.0008460350907259022));
    sum = fma_loose_f64(sum, x, lit_f64(0.025248929932160484));
    sum = fma_loose_f64(sum, x, lit_f64(0.2789828789146032));
    sum = fma_loose_f64(sum, x, lit_f64(0.11593151565841245));
    return sum;
}

// K0(x) = exp(-x) P(6 / (x + 2) - 1) / sqrt(x), with P fitted on [-1.0, 1.0].
fn k0_far_poly_f64(x: F64) -> F64 {
    var sum = lit_f64(-1.2398254644749808e-09);
    sum = fma_loose_f64(sum, x, lit_f64(-2.3963727452542197e-09));
    sum = fma_loose_f64(sum, x, lit_f64(3.0592133777799188e-09));
    sum = fma_loose_f64(sum, x, lit_f64(5.178938938481382e-09));
    sum = fma_loose_f64(sum, x, lit_f64(-1.2426233654258247e-08));
    sum = fma_loose_f64(sum, x, lit_f64(-2.2768390952749615e-08));
    sum = fma_loose_f64(sum, x, lit_f64(-8.921814285764487e-09));
    sum = fma_loose_f64(sum, x, lit_f64(-2.4411596363630027e-08));
    sum = fma_loose_f64(sum, x, lit_f64(-9.444707941777542e-08));
    sum = fma_loose_f64(sum, x, lit_f64(-1.9575043097691943e-07));
    sum = fma_loose_f64(sum, x, lit_f64(-3.8760633563052636e-07));
    sum = fma_loose_f64(sum, x, lit_f64(-8.363068493305695e-07));
    sum = fma_loose_f64(sum, x, lit_f64(-1.8196126672189468e-06));
    sum = fma_loose_f64(sum, x, lit_f64(-3.942140965249556e-06));
    sum = fma_loose_f64(sum, x, lit_f64(-8.586804248184455e-06));
    sum = fma_loose_f64(sum, x, lit_f64(-1.8836213993441006e-05));
    sum = fma_loose_f64(sum, x, lit_f64(-4.16319894239713e-05));
    sum = fma_loose_f64(sum, x, lit_f64(-9.282790492976067e-05));
    sum = fma_loose_f64(sum, x, lit_f64(-0.00020922432353925885));
    sum = fma_loose_f64(sum, x, lit_f64(-0.0004777577011781294));
    sum = fma_loose_f64(sum, x, lit_f64(-0.001109559527241295));
    sum = fma_loose_f64(sum, x, lit_f64(-0.002632699740880031));
    sum = fma_loose_f64(sum, x, lit_f64(-0.006447012177773133));
    sum = fma_loose_f64(sum, x, lit_f64(-0.016479589795544827));
    sum = fma_loose_f64(sum, x, lit_f64(-0.04660719273733448));
    sum = fma_loose_f64(sum, x, lit_f64(1.2185953385133905));
    return sum;
}

// Y1(x) = 2/pi (log(x) J1(x) - 1/x) + x P(x^2), with P fitted on [0.0, 4.0].
fn y1_near_poly_f64(x: F64) -> F64 {
    var sum = lit_f64(-9.106505402207217e-16);
    sum = fma_loose_f64(sum, x, lit_f64(2.645874192935258e-13));
    sum = fma_loose_f64(sum, x, lit_f64(-5.6478792604750423e-11));
    sum = fma_loose_f64(sum, x, lit_f64(8.931876205025884e-09));
    sum = fma_loose_f64(sum, x, lit_f64(-9.926740572202185e-07));
    sum = fma_loose_f64(sum, x, lit_f64(7.16426874960711e-05));
    sum = fma_loose_f64(sum, x, lit_f64(-0.0029553053360784056));
    sum = fma_loose_f64(sum, x, lit_f64(0.05434868816051003));
    sum = fma_loose_f64(sum, x, lit_f64(-0.19605709064623894));
    return sum;
}

// Y1(4 + x) = P(x), with P fitted on [-2.0, 2.0].
fn y1_middle_poly_f64(x: F64) -> F64 {
    var sum = lit_f64(-1.763306654750214e-17);
    sum = fma_loose_f64(sum, x, lit_f64(6.576790814516547e-17));
    sum = fma_loose_f64(sum, x, lit_f64(2.4844179058881813e-16));
    sum = fma_loose_f64(sum, x, lit_f64(-8.610122295829105e-16));
    sum = fma_loose_f64(sum, x, lit_f64(-3.2050660805848316e-15));
    sum = fma_loose_f64(sum, x, lit_f64(1.1158054977800055e-14));
    sum = fma_loose_f64(sum, x, lit_f64(6.534569590620245e-15));
    sum = fma_loose_f64(sum, x, lit_f64(-1.3991519891656071e-14));
    sum = fma_loose_f64(sum, x, lit_f64(-2.0261114226148678e-13));
    sum = fma_loose_f64(sum, x, lit_f64(7.504878285144856e-13));
    sum = fma_loose_f64(sum, x, lit_f64(-2.090188414739083e-12));
    sum = fma_loose_f64(sum, x, lit_f64(8.52706874497486e-12));
    sum = fma_loose_f64(sum, x, lit_f64(-3.621980021757067e-11));
    sum = fma_loose_f64(sum, x, lit_f64(1.4394335646579806e-10));
    sum = fma_loose_f64(sum, x, lit_f64(-5.70151457188203e-10));
    sum = fma_loose_f64(sum, x, lit_f64(2.2381168826111824e-09));
    sum = fma_loose_f64(sum, x, lit_f64(-8.640601789073715e-09));
    sum = fma_loose_f64(sum, x, lit_f64(3.916447755988233e-08));
    sum = fma_loose_f64(sum, x, lit_f64(-1.889048084720637e-07));
    sum = fma_loose_f64(sum, x, lit_f64(1.345785200397783e-07));
    sum = fma_loose_f64(sum, x, lit_f64(2.708383336532731e-06));
    sum = fma_loose_f64(sum, x, lit_f64(4.005350095450009e-05));
    sum = fma_loose_f64(sum, x, lit_f64(-0.0003447293465002164));
    sum = fma_loose_f64(sum, x, lit_f64(-0.0012606484738099924));
    sum = fma_loose_f64(sum, x, lit_f64(0.010660198604745718));
    sum = fma_loose_f64(sum, x, lit_f64(0.029236945102577273));
    sum = fma_loose_f64(sum, x, lit_f64(-0.17197490595309786));
    sum = fma_loose_f64(sum, x, lit_f64(-0.11642216696434012));
    sum = fma_loose_f64(sum, x, lit_f64(0.3979257105571));
    return sum;
}

// I1(x) = x/2 (1 + x^2 P(x^2)), with P fitted on [0.0, 64.0].
fn i1_near_poly_f64(x: F64) -> F64 {
    var sum = lit_f64(5.172594148683682e-32);
    sum = fma_loose_f64(sum, x, lit_f64(2.339539763423321e-29));
    sum = fma_loose_f64(sum, x, lit_f64(2.0473856530506594e-26));
    sum = fma_loose_f64(sum, x, lit_f64(1.2431050187865097e-23));
    sum = fma_loose_f64(sum, x, lit_f64(6.5859285415838395e-21));
    sum = fma_loose_f64(sum, x, lit_f64(2.896825926870681e-18));
    sum = fma_loose_f64(sum, x, lit_f64(1.0428872887914522e-15));
    sum = fma_loose_f64(sum, x, lit_f64(3.003509047829379e-13));
    sum = fma_loose_f64(sum, x, lit_f64(6.727861189338991e-11));
    sum = fma_loose_f64(sum, x, lit_f64(1.1302806708547754e-08));
    sum = fma_loose_f64(sum, x, lit_f64(1.3563368055799108e-06));
    sum = fma_loose_f64(sum, x, lit_f64(0.0001085069444443668));
    sum = fma_loose_f64(sum, x, lit_f64(0.0052083333333334545));
    sum = fma_loose_f64(sum, x, lit_f64(0.12499999999999993));
    return sum;
}

// I1(x) = exp(x) P(16/x - 1) / sqrt(x), with P fitted on [-1.0, 1.0].
fn i1_far_poly_f64(x: F64) -> F64 {
    var sum = lit_f64(1.9302840596010694e-11);
    sum = fma_loose_f64(sum, x, lit_f64(-9.752199095508136e-11));
    sum = fma_loose_f64(sum, x, lit_f64(-1.4464560210760347e-10));
    sum = fma_loose_f64(sum, x, lit_f64(6.916980353775274e-10));
    sum = fma_loose_f64(sum, x, lit_f64(5.408857829115688e-10));
    sum = fma_loose_f64(sum, x, lit_f64(-2.296978293600825e-09));
    sum = fma_loose_f64(sum, x, lit_f64(-1.4548604530399785e-09));
    sum = fma_loose_f64(sum, x, lit_f64(4.810562694668162e-09));
    sum = fma_loose_f64(sum, x, lit_f64(3.4406708715420613e-09));
    sum = fma_loose_f64(sum, x, lit_f64(-6.983810706550892e-09));
    sum = fma_loose_f64(sum, x, lit_f64(-7.650815416433094e-09));
    sum = fma_loose_f64(sum, x, lit_f64(5.593354626179828e-09));
    sum = fma_loose_f64(sum, x, lit_f64(1.4037458624145032e-08));
    sum = fma_loose_f64(sum, x, lit_f64(6.840144315812868e-09));
    sum = fma_loose_f64(sum, x, lit_f64(-8.428556663318004e-09));
    sum = fma_loose_f64(sum, x, lit_f64(-2.33925048872135e-08));
    sum = fma_loose_f64(sum, x, lit_f64(-4.3129058709194184e-08));
    sum = fma_loose_f64(sum, x, lit_f64(-1.000109564540234e-07));
    sum = fma_loose_f64(sum, x, lit_f64(-3.483855859860386e-07));
    sum = fma_loose_f64(sum, x, lit_f64(-1.8349102359046587e-06));
    sum = fma_loose_f64(sum, x, lit_f64(-1.5038547200187167e-05));
    sum = fma_loose_f64(sum, x, lit_f64(-0.00021923576383172408));
    sum = fma_loose_f64(sum, x, lit_f64(-0.00974957719323574));
    sum = fma_loose_f64(sum, x, lit_f64(0.38939845902587233));
    return sum;
}

// K1(x) = log(x) I1(x) + 1/x + x P(x^2), with P fitted on [0.0, 1.0].
fn k1_near_poly_f64(x: F64) -> F64 {
    var sum = lit_f64(-4.2224775426542893e-13);
    sum = fma_loose_f64(sum, x, lit_f64(-8.870907879576015e-11));
    sum = fma_loose_f64(sum, x, lit_f64(-1.4030172072842624e-08));
    sum = fma_loose_f64(sum, x, lit_f64(-1.5592887662765348e-06));
    sum = fma_loose_f64(sum, x, lit_f64(-0.00011253607036730578));
    sum = fma_loose_f64(sum, x, lit_f64(-0.004642182766471435));
    sum = fma_loose_f64(sum, x, lit_f64(-0.08537071972865079));
    sum = fma_loose_f64(sum, x, lit_f64(-0.3079657578292062));
    return sum;
}

// K1(x) = exp(-x) P(6 / (x + 2) - 1) / sqrt(x), with P fitted on [-1.0, 1.0].
fn k1_far_poly_f64(x: F64) -> F64 {
    var sum = lit_f64(4.617612130948235e-09);
    sum = fma_loose_f64(sum, x, lit_f64(9.068294319292056e-09));
    sum = fma_loose_f64(sum, x, lit_f64(-1.389107106306786e-08));
    sum = fma_loose_f64(sum, x, lit_f64(-2.606811300541198e-08));
    sum = fma_loose_f64(sum, x, lit_f64(4.811537353202468e-08));
    sum = fma_loose_f64(sum, x, lit_f64(9.148795644270376e-08));
    sum = fma_loose_f64(sum, x, lit_f64(2.5660911094652005e-10));
    sum = fma_loose_f64(sum, x, lit_f64(1.2439679883747095e-08));
    sum = fma_loose_f64(sum, x, lit_f64(2.5064584483522223e-07));
    sum = fma_loose_f64(sum, x, lit_f64(5.003680322594642e-07));
    sum = fma_loose_f64(sum, x, lit_f64(8.409395035590047e-07));
    sum = fma_loose_f64(sum, x, lit_f64(1.7398697633248638e-06));
    sum = fma_loose_f64(sum, x, lit_f64(3.692012197837736e-06));
    sum = fma_loose_f64(sum, x, lit_f64(7.612520896512686e-06));
    sum = fma_loose_f64(sum, x, lit_f64(1.5696094292383844e-05));
    sum = fma_loose_f64(sum, x, lit_f64(3.2533774564609136e-05));
    sum = fma_loose_f64(sum, x, lit_f64(6.762560632825056e-05));
    sum = fma_loose_f64(sum, x, lit_f64(0.0001409863993715989));
    sum = fma_loose_f64(sum, x, lit_f64(0.00029502925499776746));
    sum = fma_loose_f64(sum, x, lit_f64(0.0006201471627777365));
    sum = fma_loose_f64(sum, x, lit_f64(0.0013106882766889742));
    sum = fma_loose_f64(sum, x, lit_f64(0.002789006106456742));
    sum = fma_loose_f64(sum, x, lit_f64(0.00598712746435754));
    sum = fma_loose_f64(sum, x, lit_f64(0.0130021472031158));
    sum = fma_loose_f64(sum, x, lit_f64(0.028714078450346295));
    sum = fma_loose_f64(sum, x, lit_f64(0.06498716108524105));
    sum = fma_loose_f64(sum, x, lit_f64(0.15502460663079784));
    sum = fma_loose_f64(sum, x, lit_f64(1.363151890371342));
    return sum;
}

// atanh(x) = x + x^3 P(x^2), with P fitted on [0.0, 0.112].
fn atanh_poly_f64(x: F64) -> F64 {
    var sum = lit_f64(0.07852001613660513);
    sum = fma_loose_f64(sum, x, lit_f64(0.03726695965217035));
    sum = fma_loose_f64(sum, x, lit_f64(0.05426921321283891));
    sum = fma_loose_f64(sum, x, lit_f64(0.05866605221931473));
    sum = fma_loose_f64(sum, x, lit_f64(0.06667628976313829));
    sum = fma_loose_f64(sum, x, lit_f64(0.07692270168905091));
    sum = fma_loose_f64(sum, x, lit_f64(0.09090909999193662));
    sum = fma_loose_f64(sum, x, lit_f64(0.11111111098324837));
    sum = fma_loose_f64(sum, x, lit_f64(0.14285714285806372));
    sum = fma_loose_f64(sum, x, lit_f64(0.19999999999999743));
    sum = fma_loose_f64(sum, x, lit_f64(0.3333333333333333));
    return sum;
}
